"""The search loop's wiring.

recon ─▶ explorer ─▶ approval ─▶ implementer ─▶ executor xN ─▶ judge ─▶ memory_update
             ▲                                                               │
             └──────────────────────── exploiter ◀───────────────────────────┘
"""

from collections.abc import Callable
from typing import Any, Literal

from langgraph.graph import START, StateGraph
from langgraph.types import Send

from aspire_graph.nodes.approval import approval
from aspire_graph.nodes.context import Context
from aspire_graph.nodes.executor import executor
from aspire_graph.nodes.exploiter import exploiter
from aspire_graph.nodes.explorer import explorer
from aspire_graph.nodes.implementer import implementer
from aspire_graph.nodes.judge import judge
from aspire_graph.nodes.memory_update import memory_update
from aspire_graph.nodes.recon import recon
from aspire_graph.state import Start, State

Node = Callable[..., Any]
NODES: tuple[Node, ...] = (recon, exploiter, explorer, approval, implementer, executor, judge, memory_update)


def build_graph(wrap: Callable[[Node], Node] | None = None) -> StateGraph[State, Any, Start, State]:
    """The loop, to be compiled. `wrap` is for a server, which cannot be handed a context of live objects."""
    graph = StateGraph(State, context_schema=None if wrap else Context, input_schema=Start)
    for node in NODES:
        graph.add_node(node.__name__, wrap(node) if wrap else node)
    graph.add_edge(START, "recon")
    graph.add_edge("recon", "explorer")
    graph.add_conditional_edges("explorer", _after_proposals)
    graph.add_conditional_edges("approval", _after_approval)
    graph.add_conditional_edges("implementer", _to_executors, ["executor", "memory_update"])
    graph.add_edge("executor", "judge")
    graph.add_edge("judge", "memory_update")
    graph.add_edge("memory_update", "exploiter")
    graph.add_edge("exploiter", "explorer")
    return graph


def _after_proposals(state: State) -> Literal["approval", "__end__"]:
    return "__end__" if state.get("ended") else "approval"


def _after_approval(state: State) -> Literal["implementer", "__end__"]:
    return "__end__" if state.get("ended") else "implementer"


def _to_executors(state: State) -> list[Send] | Literal["memory_update"]:
    return [Send("executor", job) for job in state["jobs"]] or "memory_update"
