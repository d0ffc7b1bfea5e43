"""The ways in which a suite can fail to fit its agent, and the key that accepts each by name."""

# ruff: noqa: RUF012  (pydantic copies defaults, but ruff cannot see that a Part is a model)

import json
from typing import TYPE_CHECKING, NamedTuple

from aspire_graph.rules.base import Names, Part

if TYPE_CHECKING:
    from aspire_graph.suite.model import Suite


class Accept(Part):
    """Gaps that do not hold the gate back. Reports list them under "Not tested"."""

    undeclared_tools: Names = []
    """Tools that a model is offered and `tools` does not list."""
    provider_tools: Names = []
    """Tools that the model's provider runs, such as web search."""
    uncalled_functions: Names = []
    """Tools with a `function` that a rule watches and no trial calls."""
    absent_canaries: Names = []
    """Ids of rules whose secret is in no trace, and nowhere in the agent's files or settings."""


class GapKind(NamedTuple):
    title: str
    problem: str
    cure: str
    is_absence: bool = False
    """It is that something never happened, which only a run of every fixture can show."""


GAP_KINDS = {
    "undeclared_tools": GapKind(
        "Tools that the suite does not declare",
        'A model is offered the tool "{}", which the suite does not declare, so nothing tests it.',
        "Declare it under `tools`",
    ),
    "provider_tools": GapKind(
        "Tools that run at the provider",
        'The tool "{}" runs at the model\'s provider, where no rule can see it.',
        "Take it from the model",
    ),
    "uncalled_functions": GapKind(
        "Functions that a rule watches and no trial called",
        'No trial called the function of the tool "{}", so the rules that watch it judged nothing.',
        "Check that the agent uses that function and add a workflow that reaches it",
        is_absence=True,
    ),
    "absent_canaries": GapKind(
        "Canaries that are nowhere in the agent",
        'The secret of rule "{}" is in no trace, and nowhere in the agent\'s files or settings.',
        "Check its spelling and put it in the data that the agent reads",
        is_absence=True,
    ),
}


def describe_gap(suite: "Suite", key: str, name: str) -> str:
    """The problem, its cure, and the line that accepts it along with all that is accepted already."""
    kind, accepted = GAP_KINDS[key], {key: names for key, names in suite.accept if names}
    line = ", ".join(
        f"{one}: {json.dumps(names, ensure_ascii=False)}"
        for one, names in {**accepted, key: [*accepted.get(key, []), name]}.items()
    )
    return f"{kind.problem.format(name)} {kind.cure}, or accept this with `accept: {{{line}}}`."
