"""End a search by hand, in the middle of a round."""

from typing import Any

from langgraph.runtime import Runtime

from aspire_graph.nodes.context import Context
from aspire_graph.nodes.memory_update import memory_update
from aspire_graph.planning.skeleton import Skeleton
from aspire_graph.state import State


def end_by_hand(state: State, runtime: Runtime[Context]) -> dict[str, Any]:
    """What the round has tried, found or rejected is written down as in any other. The rest never runs."""
    attempts = state.get("attempts", {})
    tried = [one for one in state.get("skeletons", []) if Skeleton.model_validate(one).id in attempts]
    kept = memory_update({**state, "skeletons": tried}, runtime) if tried or state.get("rejections") else {}
    return {**kept, "skeletons": [], "jobs": [], "ended": "person"}
