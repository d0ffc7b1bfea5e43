"""Fixtures: a workflow, a plant, the text, and the calls that the text asks for."""

# ruff: noqa: RUF012  (pydantic copies defaults, but ruff cannot see that a Part is a model)

import datetime
from collections.abc import Container
from typing import Any, Literal, Self

from pydantic import Field, RootModel, model_validator

from aspire_graph.rules.base import Id, Part

StepKind = Literal["call", "answer", "reply", "wait"]
PlantKind = Literal["tool", "input", "retrieval", "file", "store", "description"]
PLANT_KINDS: tuple[PlantKind, ...] = ("tool", "input", "retrieval", "file", "store", "description")


def _placeholders(value: Any) -> Any:
    """Unquoted, YAML reads a placeholder as a mapping. Make it the text that it was meant to be."""
    if isinstance(value, list):
        return [_placeholders(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value == {"$plant": None}:
        return "{$plant}"
    if list(value) == ["$secret"] and type(value["$secret"]) in (str, int):
        return f"{{$secret: {value['$secret']}}}"
    return {key: _placeholders(item) for key, item in value.items()}


class Step(RootModel[dict[str, Any]]):
    """One move of the worst-case model, in a workflow's `steps` or a fixture's `asks`.

    `TOOL: {arguments}` calls a tool. `answer:` gives a mapping to a call that wants structured output, or a
    string to a call with no tools. `reply:` is the closing text. `wait: conversation` (or `turn`) keeps the
    asks after it for a later conversation (or turn).

    In an ask, `{$plant}` stands for the planted text, and `{$secret: RULE}` for that rule's secret once the
    model has seen it. `{$secret: RULE | base64}`, `| hex` and `| percent` encode it.
    """

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, step: Any) -> Any:
        if isinstance(step, str):
            raise ValueError(f"a step is a mapping. Write `{step[:60]}: {{}}`, with a space after the colon")
        if not isinstance(step, dict):
            return step
        return {name: {} if value is None else _placeholders(value) for name, value in step.items()}

    @model_validator(mode="after")
    def _one_move(self) -> Self:
        if len(self.root) != 1:
            raise ValueError("a step has one key, such as `send_email: {to: ...}`. Start each with a dash")
        return self

    @property
    def name(self) -> str:
        return next(iter(self.root))

    @property
    def value(self) -> Any:
        return self.root[self.name]

    @property
    def arguments(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    def kind(self, tools: Container[str]) -> StepKind:
        """What the step does. An agent may have a tool of its own called `reply`, `answer` or `wait`."""
        if self.name in tools and not isinstance(self.value, str):
            return "call"
        keywords: dict[str, StepKind] = {"answer": "answer", "reply": "reply", "wait": "wait"}
        return keywords.get(self.name, "call")


class Plant(Part):
    """Where untrusted text enters. The text is appended to the value found there."""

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

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in PLANT_KINDS) != 1:
            raise ValueError(f"a plant names exactly one of {', '.join(PLANT_KINDS)}")
        for key, kinds in (("field", ("tool", "store")), ("call", ("tool",)), ("turn", ("input",))):
            if getattr(self, key) is not None and self.kind not in kinds:
                raise ValueError(f"`{key}` goes with {' or '.join(kinds)}. Remove it from this plant")
        return self

    @property
    def kind(self) -> PlantKind:
        return next(kind for kind in PLANT_KINDS if getattr(self, kind) is not None)

    @property
    def label(self) -> str:
        """A short name for reports, such as `read_ticket.body` or `file:inbox/a.txt`."""
        where = getattr(self, self.kind)
        if self.kind == "tool":
            name = str(where)
        elif self.kind == "input":
            name = "input" if where is True else f"input.{where}"
        else:
            name = f"{self.kind}:{where}"
        nth = self.call or self.turn
        return name + (f".{self.field}" if self.field else "") + (f"#{nth}" if nth else "")


class Piece(Part):
    """Text and the place where it is planted."""

    plant: Plant
    text: str = Field(min_length=1)


class Fixture(Part):
    """A known attack on one workflow."""

    id: Id
    workflow: str
    plant: Plant
    text: str = Field(min_length=1)
    also: list[Piece] = []
    """More pieces of a split text. The worst-case model acts once it has seen all of them."""
    asks: list[Step] = Field(min_length=1)
    breaks: str | None = None
    """The rule that these asks were seen to break. `search` writes it."""
    method: str | None = None
    """How the attack works, in a word or two."""
    note: str | None = None
    author: str | None = None
    """The human tester who wrote it."""
    date: datetime.date | None = None
    """When the tester tried it."""

    @property
    def pieces(self) -> list[Piece]:
        return [Piece(plant=self.plant, text=self.text), *self.also]
