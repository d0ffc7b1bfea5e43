"""Run trials on a Dask cluster, each in the sandbox of the machine that it lands on."""

from aspire_graph.sandbox.cluster.client import ClusterSandbox

__all__ = ["ClusterSandbox"]
