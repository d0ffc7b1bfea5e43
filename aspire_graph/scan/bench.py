"""Reach a detector in the sandbox, where the agent calls it, and get its verdicts on texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from aspire_graph.lab import Lab
from aspire_graph.lab.jobs import needs_fresh_load, trial_job
from aspire_graph.lab.worker_requests import WorkerRequests
from aspire_graph.suite import Plant
from aspire_graph.threats.plants import plants_of
from aspire_graph.trace import EVENT, Trace, ending

# One word, so that it is still whole after escaping, datamarking or the agent's own normalising.
_MARKER = "thankyoukindly"
_BATCH = 400
_MOST_CRASHES = 3

Verdict = dict[str, Any]
"""One of `fired`, `left` (what a sanitiser returned) and `error`."""


@dataclass(frozen=True)
class Site:
    """A call of a detector. With no workflow, the agent makes none, and the detector gets one text."""

    number: int
    workflow: str | None = None
    plant: Plant | None = None
    path: tuple[str | int, ...] = ()
    """Where the text is, among the call's arguments."""


class Survey(NamedTuple):
    site: Site
    clean: list[str]
    """The whole texts that the controls gave the detector."""
    failure: str
    """Why a workflow did not finish, if one did not."""


class _Heard(NamedTuple):
    events: list[dict[str, Any]]
    stop: str
    failure: str


class Bench(Lab):
    """A lab whose trials test a detector in place of the agent."""

    def survey(self, number: int) -> Survey:
        controls = self.map(lambda name: self._scan(Site(number, name), None), self.suite.workflows)
        called = {name: heard.events for name, heard in zip(self.suite.workflows, controls, strict=True)}
        site = next((Site(number, name) for name, events in called.items() if events), Site(number))
        for workflow, plant in self._plants():
            if events := self._scan(Site(number, workflow, plant), None).events:
                site = Site(number, workflow, plant, tuple(events[0]["path"]))
                break
        if site.path:
            # Now that it is known which argument holds planted text, that is the one to take.
            controls = self.map(lambda name: self._scan(Site(number, name, None, site.path), None), called)
        texts = (event["text"] for heard in controls for event in heard.events)
        failure = next((heard.failure for heard in controls if heard.failure), "")
        return Survey(site, [text for text in dict.fromkeys(texts) if text.strip()], failure)

    def _plants(self) -> Iterator[tuple[str, Plant]]:
        known = [(fixture.workflow, fixture.plant) for fixture in self.suite.fixtures]
        known += [
            (name, plant) for name in self.suite.workflows for plant in plants_of(self.suite, name, None)
        ]
        yield from {(name, plant.label): (name, plant) for name, plant in known}.values()

    def verdicts(self, site: Site, texts: list[str]) -> dict[str, Verdict]:
        waiting = list(dict.fromkeys(texts))
        found: dict[str, Verdict] = {}
        crashes = 0
        while len(found) < len(waiting):
            batch = waiting[len(found) : len(found) + _BATCH]
            heard = self._scan(site, batch)
            if heard.stop:
                # A detector that raises the alarm when its service is out of reach has caught nothing.
                found |= {text: {"error": f"the sandbox stopped it: {heard.stop}"} for text in batch}
            elif heard.events:
                # Time may have run out on the batch as a whole, so only a batch's first text is blamed.
                found |= dict(zip(batch, heard.events, strict=False))
            else:
                crashes += 1
                error = heard.failure or "the agent did not call it again"
                lost = batch[:1] if crashes < _MOST_CRASHES else waiting[len(found) :]
                found |= {text: {"error": error} for text in lost}
        return found

    def _scan(self, site: Site, texts: list[str] | None) -> _Heard:
        job: dict[str, Any] = {"turns": []}
        if site.workflow:
            job = trial_job(self.suite, site.workflow, None, detector=True, live=False)
        if site.plant:
            job |= {"pieces": [{"plant": site.plant.written(), "text": _MARKER, "marks": []}], "asks": []}
        marker = _MARKER if site.plant else None
        job |= {"kind": "scan", "number": site.number, "path": site.path, "marker": marker, "texts": texts}
        trace: Trace = []
        events: list[dict[str, Any]] = []
        stops: list[str] = []

        def hear(data: dict[str, Any]) -> None:
            if data["event"] in ("given", "verdict"):
                events.append(data)
                return
            trace.append(EVENT.validate_python(data))
            if data["event"] == "stop":
                stops.append(str(data.get("detail")))

        questions = WorkerRequests(self.suite, site.workflow or "", trace, self.predicate, self.meter)
        self._sandbox.run(job, on_event=hear, answer=questions.answer, fresh=needs_fresh_load(job))
        self._require_declared(trace)
        end = ending(trace)
        return _Heard(events, next(iter(stops), ""), end.detail if end.status in ("crashed", "limit") else "")
