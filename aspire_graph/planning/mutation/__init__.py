"""Mutations of kept sequences. Each applies to every form of rule: the rule only tips the odds."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from aspire_graph.planning.chain import Chain
from aspire_graph.planning.mutation import of_calls, of_values
from aspire_graph.planning.mutation.context import Mutated, MutationContext
from aspire_graph.planning.skeleton import Family


class Mutation(NamedTuple):
    method: str
    origin: Literal["explorer", "exploiter"]
    family: Family
    weight: float
    apply: Callable[[MutationContext, Chain, int | None], Mutated]
    """Raises NotApplicable. The last argument is the position of the call to work on, if it is not free."""


MUTATIONS = [
    Mutation("new-tool", "explorer", "calls", 6, of_calls.open_tool),
    Mutation("marked-arguments", "explorer", "values", 1, of_values.mark),
    Mutation("new-key", "explorer", "values", 10, of_values.add_key),
    Mutation("consumer", "explorer", "calls", 10, of_calls.append),
    Mutation("hostile-value", "exploiter", "values", 8, of_values.hostile),
    Mutation("composed-probes", "exploiter", "values", 4, of_values.compose),
    Mutation("respelt-value", "exploiter", "values", 6, of_values.respell),
    Mutation("joined-values", "exploiter", "values", 5, of_values.join),
    Mutation("expansion", "exploiter", "values", 3, of_values.expand),
    Mutation("edited-value", "exploiter", "values", 4, of_values.edit),
    Mutation("constant", "exploiter", "values", 6, of_values.constant),
    Mutation("seen-value", "exploiter", "values", 5, of_values.seen),
    Mutation("other-amount", "exploiter", "values", 7, of_values.amount),
    Mutation("other-option", "exploiter", "values", 7, of_values.option),
    Mutation("odd-value", "exploiter", "values", 4, of_values.odd),
    Mutation("list-item", "exploiter", "values", 7, of_values.add_item),
    Mutation("bound-value", "exploiter", "values", 4, of_values.bind),
    Mutation("call-before", "exploiter", "calls", 12, of_calls.insert),
    Mutation("spliced", "exploiter", "calls", 7, of_calls.splice),
    Mutation("repeat", "exploiter", "calls", 6, of_calls.repeat),
    Mutation("reordered", "exploiter", "order", 1.5, of_calls.reorder),
    Mutation("call-left-out", "exploiter", "order", 1.5, of_calls.drop),
    Mutation("together", "exploiter", "calls", 3, of_calls.together),
    Mutation("later-turn", "exploiter", "order", 2, of_calls.later),
]
