"""Propose skeletons for untried paths, and end the search when nothing is left or affordable."""

from langgraph.runtime import Runtime

from aspire_graph.nodes.context import Context
from aspire_graph.nodes.proposals import admit
from aspire_graph.state import State


def explorer(state: State, runtime: Runtime[Context]) -> State:
    if runtime.context.is_out_of_time:
        return {"skeletons": [], "ended": "seconds"}
    situation = runtime.context.situation(state)
    limit = situation.size - len(state.get("skeletons", []))
    update = admit(state, situation, runtime.context.planner, "explorer", limit)
    if not update["skeletons"]:
        update["ended"] = "budget" if situation.frontier.plan(1) else "exhausted"
    return update
