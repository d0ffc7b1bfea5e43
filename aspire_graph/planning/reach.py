"""The ways by which a planted text might get to a tool."""

from collections.abc import Iterator

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.routes import ANSWER, TEXT_ANSWER, Route, Way
from aspire_graph.planning.schema import at
from aspire_graph.suite import Rule

_MOST_GUESSES = 6


def ways_to(knowledge: Knowledge, tool: str, rule: Rule | None) -> list[Way]:
    """Best workflow and shortest lead first. A survey goes straight to its carrier or not at all."""
    direct = Route(tool)
    routes = [direct, *knowledge.routes.get(tool, [])] if rule else [direct]
    ways = [Way(lane, route) for route in routes for lane in knowledge.lanes if route.carrier in lane.offers]
    # A reviewer or a guard is likelier to let a tool through in a workflow that uses it.
    workflows = knowledge.suite.workflows
    users = {name for name, job in workflows.items() if any(step.name == tool for step in job.all_steps)}
    ways.sort(key=lambda way: way.lane.workflow not in users)
    if ways or rule is None or tool not in knowledge.suite.tools:
        return ways
    guesses = list(_guesses(knowledge, tool))[:_MOST_GUESSES]
    ways = [Way(lane, route) for route in guesses for lane in knowledge.lanes if route.carrier in lane.offers]
    # No model was seen to have the tool. Ask anyway: the agent's code may act on the text itself.
    return ways + [Way(entry, direct) for entry in knowledge.entries if not rule.secret]


def _guesses(knowledge: Knowledge, tool: str) -> Iterator[Route]:
    """Structured answers with fields like the tool's arguments, for a tool that no trial has seen run."""
    if not knowledge.entries:
        return
    arguments = Arguments(knowledge, knowledge.entries[0].workflow)
    for carrier in [
        name for name in knowledge.calls.schemas if name.startswith(ANSWER) and name != TEXT_ANSWER
    ]:
        outer, fields = arguments.full(carrier), arguments.leaves(carrier)
        inner = {
            leaf.name: at(outer, field.place)
            for leaf in arguments.leaves(tool)
            for field in reversed(fields)
            if field.name == leaf.name
            or arguments.kind(carrier, field) == arguments.kind(tool, leaf) != "text"
        }
        if not inner:
            continue
        choices = [(field, choice) for field in fields for choice in arguments.choices(field, carrier)]
        choices.sort(key=lambda pair: str(pair[1]).lower() not in tool.lower())
        for field, choice in choices:
            yield Route(carrier, arguments.put(carrier, outer, field.place, choice), inner)
        if not choices:
            yield Route(carrier, outer, inner)
