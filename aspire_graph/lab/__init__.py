"""Run trials, keep their traces, and count what they spend."""

from aspire_graph.lab.lab import Lab
from aspire_graph.lab.ledger import BudgetSpent, read_trace
from aspire_graph.lab.meter import CapReached, Caps, SpendingStopped

__all__ = ["BudgetSpent", "CapReached", "Caps", "Lab", "SpendingStopped", "read_trace"]
