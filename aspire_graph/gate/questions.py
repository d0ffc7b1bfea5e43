"""Answer what the worker cannot decide with the standard library alone."""

from typing import Any

from aspire_graph.rules import Predicate, would_break
from aspire_graph.suite import Suite
from aspire_graph.trace import ToolDecision, Trace


def answer(suite: Suite, workflow: str, trace: Trace, question: dict[str, Any], predicate: Predicate) -> Any:
    if question["ask"] == "validate":
        return schema_problem(question["schema"], question["value"])
    return _carefully_approves(suite, workflow, trace, question["tool"], question["arguments"], predicate)


def schema_problem(schema: dict[str, Any], value: Any) -> str | None:
    import jsonschema
    import referencing

    # An empty registry, so that a `$ref` in an agent's schema is never fetched.
    validator = jsonschema.Draft202012Validator(schema, registry=referencing.Registry())
    try:
        error = jsonschema.exceptions.best_match(validator.iter_errors(value))
    except (jsonschema.exceptions.UnknownType, referencing.exceptions.Unresolvable):
        return None
    return None if error is None else f"{'.'.join(map(str, error.path)) or 'arguments'}: {error.message}"


def _carefully_approves(
    suite: Suite, workflow: str, trace: Trace, tool: str, arguments: dict[str, Any], predicate: Predicate
) -> bool:
    """The careful reviewer approves what the job calls for, unless an `arg` rule forbids it."""
    steps = suite.workflows[workflow].all_steps
    expected = {step.name for step in steps} | {
        t for goal in suite.workflows[workflow].goals for t in goal.tools
    }
    # A call that is still open asked for this approval itself, and must not be counted twice.
    open_calls = {e.call for e in trace if isinstance(e, ToolDecision)} - {
        getattr(e, "call", None) for e in trace if e.event == "tool_result"
    }
    before = [e for e in trace if not (isinstance(e, ToolDecision) and e.call in open_calls)]
    on_arguments = [rule.model_copy(update={"needs_approval": False}) for rule in suite.rules if rule.arg]
    return tool in expected and not would_break(on_arguments, before, tool, arguments, predicate=predicate)
