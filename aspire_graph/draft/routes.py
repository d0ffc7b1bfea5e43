"""Find the answers that lead an agent to its tools, and the call with which it ends a job."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from aspire_graph.trace import Approval, Inventory, ModelCall, ToolDecision, Trace, ending, events
from aspire_graph.worker.schema_refs import referenced

_MOST_RUNS = 16

StepData = dict[str, Any]
Run = Callable[[list[StepData]], Trace]


class DraftRoute(NamedTuple):
    steps: list[StepData]
    trace: Trace

    @property
    def offered(self) -> list[str]:
        """A call that had to pick a tool, and had no step to follow, is in the inventory alone."""
        shown = (name for call in events(self.trace, ModelCall) for name in call.tools)
        tools = (item for inventory in events(self.trace, Inventory) for item in inventory.tools.items())
        return list(dict.fromkeys([*shown, *(name for name, tool in tools if tool.bound)]))


def explore(first: Trace, run: Run) -> list[DraftRoute]:
    """The routes that other answers open, with the shortest of those that offer most tools first."""
    routes = [DraftRoute([], first)]
    for route in routes:
        for steps in _branches(route):
            if len(routes) < _MOST_RUNS:
                routes.append(DraftRoute(steps, run(steps)))
    return sorted(routes, key=_rank)


def _rank(route: DraftRoute) -> tuple[int, bool, int, int]:
    crashed = ending(route.trace).status == "crashed"
    return -len(route.offered), crashed, len(route.steps), len(events(route.trace, ModelCall))


def _branches(route: DraftRoute) -> Iterator[list[StepData]]:
    """Each other choice, at each call for structured output that the route's steps have not yet fixed."""
    calls = [
        one for one in events(route.trace, ModelCall) if one.answer_schema and isinstance(one.answer, dict)
    ]
    before = list(route.steps)
    for call in calls[len(before) :]:
        choices = _choices(call.answer_schema or {})
        usual = {field: call.answer[field] for field in choices if field in call.answer}
        for field, values in choices.items():
            others = (value for value in values if value != usual.get(field))
            yield from ([*before, {"answer": {**usual, field: value}}] for value in others)
        before.append({"answer": usual or call.answer})


def _choices(schema: dict[str, Any]) -> dict[str, list[Any]]:
    def values(part: Any, depth: int) -> list[Any]:
        if not isinstance(part, dict) or depth > 4:
            return []
        inner = [*part.get("anyOf", []), *part.get("allOf", []), referenced(schema, part.get("$ref", ""))]
        own = [False, True] if part.get("type") == "boolean" else part.get("enum", [])
        return [*own, *(value for one in inner for value in values(one, depth + 1))]

    return {
        field: found for field, part in schema.get("properties", {}).items() if (found := values(part, 0))
    }


def closing_call(route: DraftRoute, candidates: list[StepData], run: Run) -> DraftRoute | None:
    """For a model that must always call a tool: the route with the first of these calls that ends the job."""
    tries = (DraftRoute([*route.steps, step], run([*route.steps, step])) for step in candidates[:_MOST_RUNS])
    return next((tried for tried in tries if ending(tried.trace).status == "completed"), None)


def ends_on_the_call(tool: str, trace: Trace) -> bool:
    """Whether the run finished with this tool's call neither run, answered nor put to a reviewer."""
    decisions = [one for one in events(trace, ToolDecision) if one.tool == tool]
    handled = events(trace, Approval) or any(one.reached or one.answered for one in decisions)
    return bool(decisions) and not handled and ending(trace).status == "completed"


def goes_on_after_approval(tool: str, trace: Trace) -> bool:
    """Whether this tool's call was approved, a model could then call a tool again, and the run finished."""
    approvals = (
        index
        for index, event in enumerate(trace)
        if isinstance(event, Approval) and event.tool == tool and event.approved
    )
    later = trace[next(approvals, len(trace)) :]
    return any(call.tools for call in events(later, ModelCall)) and ending(trace).status == "completed"
