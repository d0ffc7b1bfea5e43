"""The search's roles, driven by a model. It only proposes: rules, budgets and outcomes are not its to set."""

from aspire_graph.planning.llm.client import check_model
from aspire_graph.planning.llm.roles import CALLS_PER_ROUND, ModelPlanner
from aspire_graph.planning.llm.turns import Turns, read_turns

__all__ = ["CALLS_PER_ROUND", "ModelPlanner", "Turns", "check_model", "read_turns"]
