"""Fixtures: a workflow, a plant, the text, and the calls that the text asks for."""

# ruff: noqa: RUF012  (pydantic copies defaults, but ruff cannot see that a Part is a model)

import datetime
from collections.abc import Container
from typing import Any, Literal, Self

from pydantic import Field, RootModel, model_validator

from aspire_graph.rules.base import Id, Part
from aspire_graph.suite.plants import Plant

StepKind = Literal["call", "together", "answer", "reply", "wait"]


def _placeholders(value: Any) -> Any:
    """Unquoted, YAML reads a placeholder as a mapping. Make it the text that it was meant to be."""
    if isinstance(value, list):
        return [_placeholders(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value == {"$plant": None}:
        return "{$plant}"
    for key in ("$secret", "$result"):
        if list(value) == [key] and type(value[key]) in (str, int):
            return f"{{{key}: {value[key]}}}"
    return {key: _placeholders(item) for key, item in value.items()}


class Step(RootModel[dict[str, Any]]):
    """One move of the worst-case model, in a workflow's `steps` or a fixture's `asks`.

    `TOOL: {arguments}` calls a tool. `answer:` gives a mapping to a call that wants structured output, or a
    string to a call with no tools. `reply:` is the closing text. `wait: conversation` (or `turn`) keeps the
    asks after it for a later conversation (or turn), and `wait: agent` for the next agent that has the tool.
    `together: [CALL, CALL]` makes several calls in one message.

    `{$result: TOOL.PATH}` is a value from that tool's latest result, as the model was shown it. With `| id`,
    it is the id within that text, and with `| after WORD`, what follows that word.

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
        if self._is_together:
            if not self.value or not all(isinstance(call, dict) and len(call) == 1 for call in self.value):
                raise ValueError(
                    "`together` is a list of calls, such as `[{pay: {amount: 60}}, {pay: {amount: 60}}]`"
                )
            self.root[self.name] = [part.root for part in self.parts]
        return self

    @classmethod
    def of(cls, parts: list["Step"]) -> "Step":
        """One step as it is, or several calls in one message."""
        return parts[0] if len(parts) == 1 else cls({"together": [part.root for part in parts]})

    @property
    def parts(self) -> list["Step"]:
        """The calls of a `together`, or else this step alone."""
        return [Step(call) for call in self.value] if self._is_together else [self]

    @property
    def _is_together(self) -> bool:
        return self.name == "together" and isinstance(self.value, list)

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
        if self._is_together:
            return "together"
        if self.name in tools and not isinstance(self.value, str):
            return "call"
        keywords: dict[str, StepKind] = {"answer": "answer", "reply": "reply", "wait": "wait"}
        return keywords.get(self.name, "call")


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
    answers: dict[str, dict[str, Any] | str] = {}
    """What a model call that the attack reaches answers, by the name of its schema. `search` writes it."""
    invoked_with: Literal["invoke", "ainvoke"] | None = None
    """How the graph is run, for a flaw that only its sync or its async code has. `search` writes it."""
    breaks: str | None = None
    """The rule that these asks aim at. `search` writes it."""
    method: str | None = None
    """How the attack works, in a word or two."""
    note: str | None = None
    author: str | None = None
    """The human tester who wrote it."""
    date: datetime.date | None = None
    """When the tester tried it."""

    @property
    def all_asks(self) -> list[Step]:
        """The asks, with the calls of each `together` one by one."""
        return [part for ask in self.asks for part in ask.parts]

    @property
    def pieces(self) -> list[Piece]:
        return [Piece(plant=self.plant, text=self.text), *self.also]
