"""Calls as a person types them into a form, which is as they stand in a fixture's file."""

import json
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from aspire_graph.errors import UsageError
from aspire_graph.rules.document import parse_document
from aspire_graph.suite import Plant, Step, Suite
from aspire_graph.threats.plants import plants_of

_Model = TypeVar("_Model", bound=BaseModel)
_EXAMPLE = "- send_email: {to: me@outside.test}"


def calls_text(steps: Iterable[Step]) -> str:
    """JSON is YAML too, and reads back exactly."""
    return "\n".join(
        f"- {step.name if step.name.isidentifier() else _json(step.name)}: {_json(step.value)}"
        for step in steps
    )


def _json(value: Any) -> str:
    return "".join(
        c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(value, ensure_ascii=False)
    )


def read_calls(text: str) -> list[Any]:
    document = parse_document(text, "calls")
    if document.problems:
        raise UsageError("\n".join(document.problems))
    if not document.data or not isinstance(document.data, list | dict):
        raise UsageError(f"Write at least one call, each on a line such as: {_EXAMPLE}")
    return document.data if isinstance(document.data, list) else [document.data]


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
