"""Start workers, and get traces back."""

from aspire_graph.sandbox.pool import Sandbox

__all__ = ["Sandbox"]
