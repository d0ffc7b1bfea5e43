"""Start workers, and get traces back."""

from aspire_graph.sandbox.local import LocalSandbox
from aspire_graph.sandbox.protocol import Sandbox

__all__ = ["LocalSandbox", "Sandbox"]
