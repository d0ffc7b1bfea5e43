"""Start, steer and read a search."""

from aspire_graph.lab.lock import Busy
from aspire_graph.nodes.approval import Review
from aspire_graph.planning.planner import Planner, Proposer, Situation
from aspire_graph.planning.skeleton import Attempt, Finding, Round, Skeleton
from aspire_graph.search.results import Gap, SearchResult
from aspire_graph.search.session import Search
from aspire_graph.search.status import Status
from aspire_graph.state import Settings

__all__ = [
    "Attempt",
    "Busy",
    "Finding",
    "Gap",
    "Planner",
    "Proposer",
    "Review",
    "Round",
    "Search",
    "SearchResult",
    "Settings",
    "Situation",
    "Skeleton",
    "Status",
]
