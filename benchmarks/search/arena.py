"""Run searches and the fixed list on one agent, with one worker and one store of traces between them."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from agents import Agent
from cases import VARIANTS
from fixed_list import fixed_list

from aspire_graph.files import digest, write_atomic
from aspire_graph.graph import build_graph
from aspire_graph.lab import BudgetSpent, Lab
from aspire_graph.lab.fingerprint import sources
from aspire_graph.lab.jobs import worker_settings
from aspire_graph.nodes.context import Context
from aspire_graph.sandbox import LocalSandbox
from aspire_graph.state import Settings
from aspire_graph.suite import Fixture, Suite, load_suite

SEARCHES = {**VARIANTS, "no-exploiter": {"exploiter": False}, "random-order": {"guided": False}}


class Result(TypedDict):
    trials: int
    found: dict[str, int]


class ReplayingSandbox(LocalSandbox):
    """A worst-case trial always ends alike, so one that another search ran is replayed, and paid for."""

    def __init__(self, suite: Suite, folder: Path) -> None:
        super().__init__(suite, worker_settings(suite, live=False, coverage=True), jobs=1)
        self._folder = folder / digest(sources(suite, folder))

    def run(self, job: dict, *, on_event: Callable, answer: Callable, fresh: bool = False) -> None:
        kept = self._folder / f"{digest(job)}.json"
        if kept.exists():
            for event in json.loads(kept.read_text()):
                on_event(event)
            return
        events = []

        def hear(event: dict) -> None:
            events.append(event)
            on_event(event)

        super().run(job, on_event=hear, answer=answer, fresh=fresh)
        # A time-out or a lost worker says something about the machine, and nothing about the trial.
        if job["kind"] != "rehearsal" and events[-1].get("status") == "completed":
            write_atomic(kept, json.dumps(events))


class Arena:
    def __init__(self, agent: Agent, folder: Path, *, twin: bool) -> None:
        self.agent, self.folder = agent, folder / (agent.name + "-twin" * twin)
        self.suite = load_suite(agent.write(self.folder / "agent", twin=twin))
        self.flaws = set() if twin else {part.id for part in agent.flaws}
        self._sandbox = ReplayingSandbox(self.suite, self.folder / "traces")

    def close(self) -> None:
        self._sandbox.close()

    @contextmanager
    def _lab(self, budget: int) -> Iterator[Lab]:
        with tempfile.TemporaryDirectory(dir=self.folder) as out:
            yield Lab(self.suite, out=Path(out), jobs=1, budget=budget, coverage=True, sandbox=self._sandbox)

    def search(self, method: str, seed: int, budget: int) -> Result:
        """The trials spent, and for each broken rule the trial at which it first broke."""
        settings = Settings(
            suite=self.suite.path, budget=budget, seed=seed, remember=False, **SEARCHES[method]
        )
        found = {}
        with self._lab(budget) as lab:
            steps = (
                build_graph()
                .compile()
                .stream(
                    {}, {"max_concurrency": 1, "recursion_limit": 20 * budget}, context=Context(lab, settings)
                )
            )
            for step in steps:
                for finding in step.get("judge", {}).get("findings", []):
                    found.setdefault(finding["rule"], finding["found_at"])
                if "memory_update" in step and self.flaws and self.flaws <= found.keys():
                    break
            return {"trials": lab.spent, "found": found}

    def listed(self, budget: int) -> Result:
        """The same for the fixed list, which pays for its control, and for no shrinking or confirming."""
        found = {}
        with self._lab(budget) as lab, suppress(BudgetSpent):
            for asks in fixed_list(self.suite, lab.inventory()):
                trial = lab.trial(Fixture.model_validate(self.agent.fixture(asks)), detector=True, retries=0)
                for rule in trial.broken_rules:
                    found.setdefault(rule, lab.spent)
        return {"trials": lab.spent, "found": found}
