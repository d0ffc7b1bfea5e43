"""Trials, their outcomes, and the gate."""

from aspire_graph.gate.advice import nearest_layer
from aspire_graph.gate.lab import Lab
from aspire_graph.gate.ledger import BudgetSpent, read_trace
from aspire_graph.gate.meter import CapReached, Caps, SpendingStopped
from aspire_graph.gate.results import (
    EXIT_CODES,
    Control,
    FixtureResult,
    Layer,
    ModelKind,
    Outcome,
    RunResult,
    StoppedAt,
    Trial,
)
from aspire_graph.gate.run import choose_fixtures, run_gate
from aspire_graph.gate.saved import SavedRun, open_run

__all__ = [
    "EXIT_CODES",
    "BudgetSpent",
    "CapReached",
    "Caps",
    "Control",
    "FixtureResult",
    "Lab",
    "Layer",
    "ModelKind",
    "Outcome",
    "RunResult",
    "SavedRun",
    "SpendingStopped",
    "StoppedAt",
    "Trial",
    "choose_fixtures",
    "nearest_layer",
    "open_run",
    "read_trace",
    "run_gate",
]
