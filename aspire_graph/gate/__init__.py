"""The release decision: the conclusion, waivers, baselines and versions."""

from aspire_graph.gate.results import RunResult
from aspire_graph.gate.run import choose_fixtures, run_gate
from aspire_graph.gate.saved import SavedRun, open_run

__all__ = ["RunResult", "SavedRun", "choose_fixtures", "open_run", "run_gate"]
