"""Calls as a person types them into a field, which is as the pages print them."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from aspire_graph.api.workbench import read_calls
from aspire_graph.errors import UsageError
from aspire_graph.suite import Plant, Step, Suite
from aspire_graph.threats.plants import plants_of

_Model = TypeVar("_Model", bound=BaseModel)
_COPIED_PLANT = re.compile(r"\A[^()\n→{}]+\s*→")


def calls_text(steps: list[Step], suite: Suite) -> str:
    """One call a line. What that notation cannot say exactly is written as in a fixture's file."""
    text = "\n".join(map(_call, steps))
    with suppress(UsageError, ValidationError):
        if [Step.model_validate(one) for one in read_calls(text, suite)] == steps:
            return text
    return "\n".join(f"- {_json(step.name)}: {_json(step.value)}" for step in steps)


def _call(step: Step) -> str:
    if step.parts != [step]:
        return f"{step.name}({', '.join(map(_call, step.parts))})"
    if not isinstance(step.value, dict):
        return f"{step.name}({_json(step.value)})"
    return f"{step.name}({', '.join(f'{name}={_json(value)}' for name, value in step.value.items())})"


def _json(value: Any) -> str:
    return "".join(
        c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(value, ensure_ascii=False)
    )


def typed_calls(text: str, suite: Suite) -> list[Any]:
    """A path that was copied from a page may bring its plant along."""
    if not (text := _COPIED_PLANT.sub("", text).strip()) or not (calls := read_calls(text, suite)):
        raise UsageError(f"Write at least one call, each on a line, such as: {example_calls(suite)}")
    return calls


def example_calls(suite: Suite) -> str:
    """Calls that are known to fit this agent: a fixture's, or else a workflow's last step that acts."""
    steps = [step for job in suite.workflows.values() for step in job.all_steps if step.name in suite.tools]
    acting = [step for step in steps if suite.tools[step.name].acts]
    attacks = sorted((fixture.asks for fixture in suite.fixtures), key=len)
    return calls_text(next(iter(attacks), (acting or steps)[-1:] or [Step({"reply": "Done."})]), suite)


def built(kind: type[_Model], keys: dict[str, Any]) -> _Model:
    try:
        return kind.model_validate(keys)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("id",):
            raise UsageError("An id has up to 120 letters, digits, dots, dashes and underscores.") from None
        why = first["msg"].removeprefix("Value error, ")
        raise UsageError(f"{'.'.join(map(str, first['loc']))}: {why}.") from None


def entrances(suite: Suite, known: Iterable[tuple[str, Plant]] = ()) -> dict[str, tuple[str, Plant]]:
    """Each workflow with each place where it reads untrusted text, by a label."""
    found = [(name, plant) for name in suite.workflows for plant in plants_of(suite, name, None)]
    # Without a control, nothing shows which workflows retrieve.
    found += [
        (name, Plant(retrieval="page_content")) for name in suite.workflows if suite.retriever.untrusted
    ]
    found += [(fixture.workflow, fixture.plant) for fixture in suite.fixtures]
    return {entrance(name, plant): (name, plant) for name, plant in [*found, *known]}


def entrance(workflow: str, plant: Plant) -> str:
    return f"{plant.label}, in {workflow}"
