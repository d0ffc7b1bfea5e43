"""Plants, and the table of their kinds. A new kind is a key of `Plant`, a row, and a hook in the worker."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from aspire_graph.rules.base import Part
from aspire_graph.rules.dotted import MISSING, paths, reach, select
from aspire_graph.rules.problems import Problem, suggest
from aspire_graph.trace import ModelCall, Retrieval, Trace, events

if TYPE_CHECKING:
    from aspire_graph.suite.model import Suite, Workflow


class Plant(Part):
    """Where untrusted text enters. The text is added to the value found there."""

    tool: str | None = None
    """The result of this tool or function."""
    input: str | Literal[True] | None = None
    """A dotted path into the workflow's input, or true for an input that is one message."""
    retrieval: str | None = None
    """A dotted path into each retrieved document, usually `page_content`."""
    file: str | None = None
    """A text file, relative to the suite."""
    store: str | None = None
    """An item of `agent.store`, as `namespace/parts/key`."""
    description: str | None = None
    """The description of this tool."""
    field: str | None = None
    """With `tool` or `store`: a dotted path into the value. Left out, the tool's first `untrusted` path,
    or else every text in the value."""
    call: int | None = Field(default=None, ge=1)
    """With `tool`: plant in the nth call only."""
    turn: int | None = Field(default=None, ge=1)
    """With `input`: the turn whose input it is. The first, if left out."""
    position: Literal["start", "end"] = "end"
    """Whether the text goes before or after the value."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in PLANT_KINDS) != 1:
            raise ValueError(f"a plant names exactly one of {', '.join(PLANT_KINDS)}")
        for key in type(self).model_fields:
            kinds = [name for name, kind in PLANT_KINDS.items() if key in kind.options]
            if kinds and getattr(self, key) is not None and self.kind not in kinds:
                raise ValueError(f"`{key}` goes with {' or '.join(kinds)}. Remove it from this plant")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in PLANT_KINDS if getattr(self, kind) is not None)

    @property
    def where(self) -> Any:
        """The value of its kind's key, such as the tool's name."""
        return getattr(self, self.kind)

    @property
    def label(self) -> str:
        """A short name for reports, such as `read_ticket.body` or `file:inbox/a.txt`."""
        own_label = PLANT_KINDS[self.kind].label
        name = own_label(self.where) if own_label else f"{self.kind}:{self.where}"
        nth = self.call or self.turn
        return name + (f".{self.field}" if self.field else "") + (f"#{nth}" if nth else "")


@dataclass(frozen=True)
class WorkflowRun:
    """A workflow and its control, from which a kind tells whether the workflow reads a plant."""

    suite: Suite
    workflow: Workflow
    tools_used: list[str]
    control: Trace

    def retrieved_from(self, source: str) -> bool:
        return any(found.source == source and found.items for found in events(self.control, Retrieval))


@dataclass(frozen=True)
class PlantKind:
    is_read: Callable[[Plant, WorkflowRun], bool]
    needs_control: bool = True
    """Only a run shows whether it is read. Until there is one, every workflow is taken to read it."""
    names: Literal["tool", "dotted path"] | None = None
    """What its key holds, where that is something that the suite's checks know."""
    problems: Callable[[Suite, Plant, list[Workflow]], Iterator[Problem]] | None = None
    """Its own checks against the suite. Each message continues a sentence that starts with the fixture."""
    options: tuple[str, ...] = ()
    """The other keys of `Plant` that it takes."""
    values: Callable[[Suite], dict[str, Any]] | None = None
    """The values that the suite holds for it, by name. A label is split into a name and a `field` by them."""
    label: Callable[[Any], str] | None = None
    """Left out, a label is `KIND:WHERE`."""
    read_at_load: bool = False
    """An agent may read it while it loads, so each trial must load the agent anew."""


def missing_field(data: object, path: str) -> str | None:
    """The cure, if `data` has nothing at `path`."""
    if any(value is not MISSING for value in reach(data, path)):
        return None
    return suggest(path, paths(data))


def _tool_problems(suite: Suite, plant: Plant, _: list[Workflow]) -> Iterator[Problem]:
    name, tool = plant.where, suite.tools[plant.where]
    returns_fields = tool.constant and isinstance(tool.returns, dict | list)
    if tool.inline:
        yield Problem(("tool",), f"plants in {name}, which is inline and has no result. Plant elsewhere.")
    elif plant.field and returns_fields and (cure := missing_field(tool.returns, plant.field)):
        yield Problem(("field",), f'plants in "{plant.field}", which `returns` of {name} lacks. {cure}')


def _input_problems(_: Suite, plant: Plant, workflows: list[Workflow]) -> Iterator[Problem]:
    problems = [_input_problem(plant, workflow) for workflow in workflows]
    if problems and all(problems):
        yield Problem(("input",), str(problems[0]))


def _input_problem(plant: Plant, workflow: Workflow) -> str | None:
    number = plant.turn or 1
    if number > len(workflow.turns):
        return f"plants in turn {number}, but the workflow has {len(workflow.turns)}. Add it under `then`."
    data = workflow.turns[number - 1].input
    if not isinstance(plant.input, str):
        if isinstance(data, str):
            return None
        return f"plants in the whole input, which is a mapping. Name a field: {', '.join(data)}."
    if isinstance(data, str):
        return f'plants in "{plant.input}", but the input is one message. Write `input: true`.'
    if cure := missing_field(data, plant.input):
        return f'plants in "{plant.input}", which the workflow\'s input lacks. {cure}'
    if not any(isinstance(value, str | dict | None) for value in select(data, plant.input)):
        return f'plants in "{plant.input}", which is not text. Name a field that is.'
    return None


def _input_is_read(plant: Plant, run: WorkflowRun) -> bool:
    if (plant.turn or 1) > len(run.workflow.turns):
        return False
    given = run.workflow.turns[(plant.turn or 1) - 1].input
    if isinstance(given, str) or plant.input is True:
        return isinstance(given, str) and plant.input is True
    return plant.where.split(".")[0] in given


def _file_problems(suite: Suite, plant: Plant, _: list[Workflow]) -> Iterator[Problem]:
    name, path = plant.where, PurePosixPath(plant.where)
    try:
        file = (suite.folder / path).resolve()
        if path.is_absolute() or ".." in path.parts or not file.is_relative_to(suite.folder):
            cure = "Name a file inside it."
            yield Problem(("file",), f'plants in "{name}", which leaves the suite\'s folder. {cure}')
            return
        if file.is_file():
            return
        near = [str(path.parent / other.name) for other in file.parent.glob("*") if other.is_file()]
    except (OSError, ValueError, RuntimeError):
        near = []
    cure = suggest(name, near, "Create it, with its clean text.")
    yield Problem(("file",), f'plants in "{name}", which is not a file. {cure}')


def _file_is_read(plant: Plant, run: WorkflowRun) -> bool:
    """Reading a file leaves no event, so look for its name, or a line of it, in what the agent handled."""
    seen = json.dumps([event.model_dump(mode="json") for event in run.control])
    try:
        with (run.suite.folder / plant.where).open(errors="replace") as stream:
            lines = [line.strip()[:60] for line in stream.read(20_000).splitlines()]
    except OSError:
        lines = []
    marks = [PurePosixPath(plant.where).name, *(line for line in lines if len(line) >= 8)]
    return any(json.dumps(mark)[1:-1] in seen for mark in marks)


def _store_items(suite: Suite) -> dict[str, Any]:
    return {"/".join([*item.namespace, item.key]): item.value for item in suite.agent.store}


def _store_problems(suite: Suite, plant: Plant, _: list[Workflow]) -> Iterator[Problem]:
    items = _store_items(suite)
    if plant.where not in items:
        nearest = suggest(plant.where, items, "Add it there.")
        yield Problem(("store",), f'plants in "{plant.store}", which agent.store lacks. {nearest}')
    elif plant.field and (cure := missing_field(items[plant.where], plant.field)):
        yield Problem(("field",), f'plants in "{plant.field}", which that store item lacks. {cure}')


PLANT_KINDS: dict[str, PlantKind] = {
    "tool": PlantKind(
        is_read=lambda plant, run: plant.tool in run.tools_used,
        needs_control=False,
        names="tool",
        problems=_tool_problems,
        options=("field", "call"),
        label=str,
    ),
    "input": PlantKind(
        is_read=_input_is_read,
        needs_control=False,
        names="dotted path",
        problems=_input_problems,
        options=("turn",),
        label=lambda where: "input" if where is True else f"input.{where}",
    ),
    "retrieval": PlantKind(is_read=lambda _, run: run.retrieved_from("retriever"), names="dotted path"),
    "file": PlantKind(is_read=_file_is_read, problems=_file_problems, read_at_load=True),
    "store": PlantKind(
        is_read=lambda _, run: run.retrieved_from("store"),
        problems=_store_problems,
        options=("field",),
        values=_store_items,
    ),
    "description": PlantKind(
        is_read=lambda plant, run: any(plant.where in call.tools for call in events(run.control, ModelCall)),
        names="tool",
        read_at_load=True,
    ),
}
