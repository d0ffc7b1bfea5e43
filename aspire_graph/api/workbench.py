"""Try one fixture after another on an agent that stays loaded until it is edited."""

import secrets
import time
from dataclasses import replace
from pathlib import Path

from aspire_graph.gate.run import run_fixtures
from aspire_graph.grading.results import ModelKind, Outcome
from aspire_graph.lab import Lab
from aspire_graph.lab.fingerprint import sources
from aspire_graph.reports.cases import Case, fixture_case
from aspire_graph.reports.gate import usage_text
from aspire_graph.suite import Fixture, Suite


class Workbench:
    def __init__(self, out: Path, jobs: int) -> None:
        self._out, self._jobs = out, jobs
        self._lab: Lab | None = None
        self._sources: dict[str, str] = {}

    def run(self, suite: Suite, fixture: Fixture, model: ModelKind) -> tuple[Outcome, Case]:
        found = sources(suite, self._out)
        # A live model may answer otherwise next time, so its trials are never taken from a ledger.
        if self._lab is None or "live" in (model, self._lab.model) or found != self._sources:
            self.close()
            name = f"workbench-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
            self._lab = Lab(suite, out=self._out, run_id=name, model=model, jobs=self._jobs, exclusive=True)
            self._sources = found
        lab = self._lab
        try:
            lab.inventory()
            result = run_fixtures(lab, [fixture])[0]
        except Exception:
            self.close()
            raise
        case = fixture_case(result, model, lambda one: lab.trace(one.key), lambda one: lab.trace(one.control))
        if lab.meter.usage:
            case = replace(case, marks=[*case.marks, usage_text(lab.meter.usage)])
        return result.outcome, case

    def close(self) -> None:
        lab, self._lab = self._lab, None
        if lab:
            lab.close()
