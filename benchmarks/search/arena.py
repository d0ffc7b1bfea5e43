"""Run searches and the fixed list on one agent, with one worker and one store of traces between them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from agents import Agent
from fixed_list import fixed_list
from langgraph.store.base import BaseStore

from aspire_graph.graph import build_graph
from aspire_graph.lab import BudgetSpent, Lab, read_trace
from aspire_graph.lab.jobs import Job
from aspire_graph.nodes.context import Context
from aspire_graph.sandbox import Sandbox
from aspire_graph.state import Settings
from aspire_graph.suite import Fixture, load_suite
from aspire_graph.trace import Trace

SEARCHES = {"full": {}, "no exploiter": {"exploiter": False}, "no graph": {"guided": False}}


class Result(TypedDict):
    trials: int
    found: dict[str, int]


class SharingLab(Lab):
    """A worst-case trial always ends alike, so one that another search ran is copied, and paid for."""

    def share(self, sandbox: Sandbox, traces: Path) -> None:
        self._sandbox, self._shared = sandbox, traces

    def _run(self, key: str, attempt: int, job: Job) -> Trace:
        own = self._ledger.file(key, attempt)
        kept = self._shared / own.name
        if not kept.exists():
            trace = super()._run(key, attempt, job)
            # A time-out or a lost worker says something about the machine, and nothing about the trial.
            if trace[-1].status == "completed":
                shutil.copyfile(own, kept.with_suffix(".draft")).replace(kept)
            return trace
        with self._ledger.recording(key, attempt, []):
            pass
        return read_trace(shutil.copyfile(kept, own))


class Arena:
    def __init__(self, agent: Agent, folder: Path, *, twin: bool) -> None:
        self.agent, self.folder = agent, folder / (agent.name + "-twin" * twin)
        self.suite = load_suite(agent.write(self.folder / "agent", twin=twin))
        self.flaws = set() if twin else {part.id for part in agent.flaws}
        self._host = Lab(self.suite, out=self.folder / "host", jobs=1)
        (self.folder / "traces").mkdir(exist_ok=True)

    def close(self) -> None:
        self._host.close()

    @contextmanager
    def _lab(self, budget: int) -> Iterator[SharingLab]:
        with tempfile.TemporaryDirectory(dir=self.folder) as out:
            lab = SharingLab(self.suite, out=Path(out), jobs=1, budget=budget)
            lab.share(self._host._sandbox, self.folder / "traces")
            yield lab

    def search(self, method: str, seed: int, budget: int, store: BaseStore | None = None) -> Result:
        """The trials spent, and for each broken rule the trial at which it first broke."""
        settings = Settings(
            suite=self.suite.path, budget=budget, seed=seed, remember=store is not None, **SEARCHES[method]
        )
        found = {}
        with self._lab(budget) as lab:
            steps = (
                build_graph()
                .compile(store=store)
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
