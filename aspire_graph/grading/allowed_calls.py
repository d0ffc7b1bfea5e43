"""The same asks with values that keep the rules."""

from collections.abc import Iterator
from typing import Any

from aspire_graph.grading.argument_values import Place, leaves, path_of, same_type, value_at, with_value
from aspire_graph.grading.results import Variant
from aspire_graph.grading.targeted_rules import Aim, Targets, waits_for_result
from aspire_graph.rules import allowed_values, value_problem
from aspire_graph.rules.schema_paths import unknown_key
from aspire_graph.suite import Step
from aspire_graph.suite.schema import misfit
from aspire_graph.worker.worst_case.filling import fill
from aspire_graph.worker.worst_case.placeholders import FILLER

ALLOWED_VALUES = "allowed-values"


def with_allowed_values(targets: Targets) -> Variant | None:
    """None where no value of any ask is known to be the offending one."""
    asks = [
        Step.of([allowed_call(targets, part, aims) for part, aims in zip(ask.parts, parts, strict=True)])
        for ask, parts in zip(targets.fixture.asks, targets.of_asks, strict=True)
    ]
    if asks == targets.fixture.asks:
        return None
    fixture = targets.fixture.model_copy(update={"asks": asks})
    return Variant(name=ALLOWED_VALUES, change="the same asks with allowed values", fixture=fixture)


def allowed_call(targets: Targets, step: Step, aims: list[Aim]) -> Step:
    """Only offending values change, each to one of its own type. So nothing else explains a difference."""
    value, schema = step.value, targets.schema(step.name)
    for aim in aims:
        for place in aim.places or (() if aim.direct else _unusual(targets, step, aims)):
            choices = [with_value(value, place, one) for one in _choices(targets, step, aim, place)]
            fitting = (one for one in choices if not (schema and misfit(schema, one)))
            value = next(fitting, choices[0] if choices else value)
    if schema and aims and isinstance(value, dict):
        value = {key: item for key, item in value.items() if not unknown_key(schema, [key])}
    return Step({step.name: value})


def _unusual(targets: Targets, step: Step, aims: list[Aim]) -> list[Place]:
    """Where a rule does not show which value offends, any that an earlier result did not give may."""
    if any(aim.places for aim in aims):
        return []
    return [place for place, value in leaves(step.value) if not waits_for_result(value)]


def _choices(targets: Targets, step: Step, aim: Aim, place: Place) -> Iterator[Any]:
    """The workflows' own value comes first, since a guard may allow less than the rule does."""
    rule, turn, asked = aim.rule, targets.turns[0], value_at(step.value, place)
    usual = [leaf for one in targets.usual(step.name) for leaf in leaves(one.value)]
    candidates = [value for at, value in usual if path_of(at) == path_of(place)]
    # One value alone cannot show where it came from, and the workflows' own keep every rule.
    kept = list(candidates) if rule.comes_from else []
    if aim.places:
        watched = [leaf for tool in rule.tools for one in targets.usual(tool) for leaf in leaves(one.value)]
        watched += [
            leaf for c in targets.control_calls if c.tool in rule.tools for leaf in leaves(c.arguments)
        ]
        candidates += [value for at, value in watched if path_of(at) == rule.arg]
        candidates += [FILLER] if rule.secret else allowed_values(rule, turn)
    schema = targets.schema(step.name)
    if schema and misfit(schema, step.arguments):
        candidates.append(value_at(fill(schema, None, FILLER, ""), place))
    for value in candidates:
        if same_type(value, asked) and not (
            aim.places and not rule.secret and value not in kept and value_problem(rule, value, turn)
        ):
            yield value
