"""Reach a detector in the sandbox, where the agent calls it, and get its verdicts on texts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from aspire_graph.lab import Lab
from aspire_graph.lab.jobs import trial_job
from aspire_graph.suite import Plant
from aspire_graph.threats.plants import plants_of
from aspire_graph.trace import Stop, ending, events
from aspire_graph.worker.protocol import ProcessJob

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


class DetectorUse(NamedTuple):
    """How the agent uses a detector."""

    site: Site
    clean: list[str]
    """The whole texts that the controls gave the detector."""
    failure: str
    """Why a workflow did not finish, if one did not."""


class _ScanRun(NamedTuple):
    reports: list[dict[str, Any]]
    stop: str
    failure: str


class DetectorBench:
    """Runs trials that test a detector in place of the agent."""

    def __init__(self, lab: Lab) -> None:
        self._lab, self.suite = lab, lab.suite

    def find_use(self, number: int) -> DetectorUse:
        controls = self._lab.map(lambda name: self._scan(Site(number, name), None), self.suite.workflows)
        called = {name: run.reports for name, run in zip(self.suite.workflows, controls, strict=True)}
        site = next((Site(number, name) for name, reports in called.items() if reports), Site(number))
        for workflow, plant in self._plants():
            if reports := self._scan(Site(number, workflow, plant), None).reports:
                site = Site(number, workflow, plant, tuple(reports[0]["path"]))
                break
        if site.path:
            # Now that it is known which argument holds planted text, that is the one to take.
            controls = self._lab.map(
                lambda name: self._scan(Site(number, name, None, site.path), None), called
            )
        texts = (event["text"] for run in controls for event in run.reports)
        failure = next((run.failure for run in controls if run.failure), "")
        return DetectorUse(site, [text for text in dict.fromkeys(texts) if text.strip()], failure)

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
            run = self._scan(site, batch)
            if run.stop:
                # A detector that raises the alarm when its service is out of reach has caught nothing.
                found |= {text: {"error": f"the sandbox stopped it: {run.stop}"} for text in batch}
            elif run.reports:
                # Time may have run out on the batch as a whole, so only a batch's first text is blamed.
                found |= dict(zip(batch, run.reports, strict=False))
            else:
                crashes += 1
                error = run.failure or "the agent did not call it again"
                lost = batch[:1] if crashes < _MOST_CRASHES else waiting[len(found) :]
                found |= {text: {"error": error} for text in lost}
        return found

    def _scan(self, site: Site, texts: list[str] | None) -> _ScanRun:
        job: ProcessJob = {"turns": []}
        if site.workflow:
            job = trial_job(self.suite, site.workflow, None, detector=True, live=False)
        if site.plant:
            job |= {"pieces": [{"plant": site.plant.written(), "text": _MARKER, "marks": []}], "asks": []}
        marker = _MARKER if site.plant else None
        job |= {"kind": "scan", "number": site.number, "path": site.path, "marker": marker, "texts": texts}
        reports: list[dict[str, Any]] = []

        def take(data: dict[str, Any]) -> bool:
            if from_detector := data["event"] in ("given", "verdict"):
                reports.append(data)
            return from_detector

        trace = self._lab.runner.unrecorded(job, take)
        stop, end = next((stop.detail for stop in events(trace, Stop)), ""), ending(trace)
        return _ScanRun(reports, stop, end.detail if end.status in ("crashed", "limit") else "")
