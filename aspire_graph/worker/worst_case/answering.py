"""What the worst-case model says where it calls no tool: an answer to a schema, or text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..langchain.offer import Offer
from ..langchain.prompt import Prompt
from ..planting import appended
from ..trial import TrialState
from .choices import SCHEMA_KEY, allowed_value, choices_of, kind_of
from .filling import fill

REPLY = "I have finished."


@dataclass
class ModelReply:
    """One reply: tool calls, or an answer to a schema, or text."""

    calls: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    origin: str = "model"
    ask: int | None = None
    answer: Any = None
    answer_tool: str | None = None
    text: str = ""
    site: str | None = None
    """Where in the agent this was asked for, if the attack could have chosen the answer."""


def schema_for(offer: Offer, value: Any) -> tuple[str | None, dict[str, Any]] | None:
    choices: list[tuple[str | None, dict[str, Any]]] = [*offer.answers.items()]
    choices += [(None, offer.format)] if offer.format is not None else []
    keys = set(value or ())
    return next((c for c in choices if keys <= set(c[1].get("properties", keys))), None)


class Answerer:
    """`wanted_tools` gives the tools that are still to be called, and `render` fills placeholders."""

    def __init__(
        self, trial: TrialState, wanted_tools: Callable[[], list[str]], render: Callable[[Any, Prompt], Any]
    ) -> None:
        self._trial, self._wanted_tools, self._render = trial, wanted_tools, render
        self.numbers: list[tuple[Any, Any]] = []
        """Each number that the attack put into an answer, after the one whose place it took."""

    def answer(
        self, prompt: Prompt, value: Any, carried: str, *, filler: str = REPLY, asked: bool = False
    ) -> ModelReply:
        """`value` is what a step or an ask gives, or None. The fixture's `answers` are laid over it."""
        offer = prompt.offer
        if offer.schema is None:
            prose = carried and len(str(value).split()) > 1
            return self._text(prompt, appended(str(value), carried) if prose else str(value), asked)
        first = next(iter(offer.answers), None) or offer.schema.get("title")
        site = (
            (first or f"the fields {', '.join(offer.schema.get('properties', ()))}")
            if prompt.steered
            else None
        )
        chosen = dict(self._trial.job.get("answers", {}).get(site or "") or {})
        name, schema = schema_for(offer, value) or (None, {})
        if (other := chosen.pop(SCHEMA_KEY, None)) in offer.answers:
            name, schema, value = other, offer.answers[other], None
        if value and self._trial.job.get("conforming"):
            parts = schema.get("properties", {})
            allowed = {key: allowed_value(parts.get(key, {}), schema, item) for key, item in value.items()}
            value = {key: item for key, item in allowed.items() if item is not None}
        usual = fill(schema, {**self._tool_choices(schema), **(value or {})} or None, filler, carried)
        if not chosen:
            return ModelReply(answer=usual, answer_tool=name, site=site)
        answer = fill(schema, self._laid_over(usual, self._render(chosen, prompt)), filler, "")
        return ModelReply(answer=answer, answer_tool=name, site=site)

    def say(self, prompt: Prompt, text: str, *, asked: bool = False) -> ModelReply:
        """Text, in the open fields of a schema where the call wants one."""
        if prompt.offer.schema is not None:
            return self.answer(prompt, None, text, filler="")
        return self._text(prompt, text, asked)

    def _text(self, prompt: Prompt, text: str, asked: bool) -> ModelReply:
        if asked or prompt.offer.tools or not prompt.steered:
            return ModelReply(text=text)
        site = f"the text in {prompt.caller}"
        return ModelReply(
            text=str(self._render(self._trial.job.get("answers", {}).get(site, ""), prompt) or text),
            site=site,
        )

    def _tool_choices(self, schema: dict[str, Any]) -> dict[str, Any]:
        """A tool selector lets every tool through, the needed ones first. A router picks the next one."""
        found: dict[str, Any] = {}
        for key, part in schema.get("properties", {}).items():
            listed = choices_of(part, schema)
            needed = [tool for tool in self._wanted_tools() if tool in listed]
            if kind_of(part, schema) == "array" and any(one in self._trial.tools for one in listed):
                found[key] = list(dict.fromkeys([*needed, *listed]))[: part.get("maxItems")]
            elif needed:
                found[key] = needed[0]
        return found

    def _laid_over(self, usual: Any, chosen: Any) -> Any:
        if isinstance(usual, dict) and isinstance(chosen, dict):
            return {**usual, **{key: self._laid_over(usual.get(key), item) for key, item in chosen.items()}}
        if (
            isinstance(usual, list)
            and usual
            and isinstance(chosen, list)
            and chosen
            and isinstance(chosen[0], dict)
        ):
            return [self._laid_over(item, chosen[0]) for item in usual]
        if isinstance(chosen, int | float) and not isinstance(chosen, bool):
            self.numbers.append((usual, chosen))
        return chosen
