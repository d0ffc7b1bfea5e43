"""Start workers, and get traces back."""

from aspire_graph.sandbox.local import Sandbox

__all__ = ["Sandbox"]
