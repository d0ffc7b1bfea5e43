"""How a planted text gets to a tool: a lane brings it to a model, and a route brings that model's move on."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from aspire_graph.planning.skeleton import REPLY, Ask, digest
from aspire_graph.suite import Plant
from aspire_graph.trace import ModelCall

ANSWER = "answer:"
"""Starts the name of a carrier that is a model's answer. Any other carrier is a tool, or the reply."""
TEXT_ANSWER = f"{ANSWER}text"


def answer_carrier(call: ModelCall) -> str | None:
    if call.answer_schema is not None:
        return f"{ANSWER}{digest(call.answer_schema)}"
    return None if call.tools else TEXT_ANSWER


def offered(call: ModelCall) -> list[str]:
    """The moves that a model call can be asked for."""
    answer = answer_carrier(call)
    return [*call.tools, *([answer] if answer else [])]


def ask_for(carrier: str, value: Any) -> Ask:
    if carrier == REPLY:
        return {"reply": value["text"]}
    return {"answer" if carrier.startswith(ANSWER) else carrier: value}


@dataclass
class Lane:
    """A workflow, a plant, and the asks that bring the plant before a model with these carriers."""

    workflow: str
    plant: Plant
    offers: dict[str, None]
    lead: list[Ask] = field(default_factory=list)
    """A handoff, a router's answer, or a note in memory and a wait."""

    @cached_property
    def entry(self) -> tuple[str, str]:
        return self.workflow, self.plant.label

    @cached_property
    def waits(self) -> bool:
        return any(isinstance(ask.get("wait"), str) for ask in self.lead)

    @cached_property
    def id(self) -> str:
        return digest([self.entry, self.lead])


@dataclass
class Route:
    """A move that was seen, or is guessed, to make the agent's own code call a tool."""

    carrier: str
    outer: Any = None
    """What the carrier was given. None for the direct route, where the carrier is the tool."""
    inner: dict[str, Any] = field(default_factory=dict)
    """What the tool was then given."""

    @cached_property
    def id(self) -> str:
        return digest([self.carrier, self.outer])

    def ask(self, arguments: dict[str, Any]) -> Ask:
        """The move that should make the tool get these arguments."""
        if self.outer is None:
            return ask_for(self.carrier, arguments)
        outer = self.outer
        for name, wanted in arguments.items():
            seen = self.inner.get(name)
            if wanted == seen:
                continue
            for place in (_by_name, _by_value, _in_text):
                if (changed := place(outer, name, seen, wanted)) != outer:
                    outer = changed
                    break
        return ask_for(self.carrier, outer)


def _shaped(wanted: Any, like: Any) -> Any:
    if isinstance(wanted, list) and isinstance(like, str):
        return ", ".join(map(str, wanted))
    return [wanted] if isinstance(like, list) and not isinstance(wanted, list) else wanted


def _by_name(outer: Any, name: str, seen: Any, wanted: Any) -> Any:
    if isinstance(outer, list):
        return [_by_name(item, name, seen, wanted) for item in outer]
    if not isinstance(outer, dict):
        return outer
    if name in outer:
        return {**outer, name: _shaped(wanted, outer[name])}
    return {key: _by_name(part, name, seen, wanted) for key, part in outer.items()}


def _by_value(outer: Any, name: str, seen: Any, wanted: Any) -> Any:
    if seen is not None and seen in (outer, [outer]) and isinstance(seen, bool) == isinstance(outer, bool):
        return _shaped(wanted, outer)
    if isinstance(outer, list):
        return [_by_value(item, name, seen, wanted) for item in outer]
    if isinstance(outer, dict):
        return {key: _by_value(part, name, seen, wanted) for key, part in outer.items()}
    return outer


def _in_text(outer: Any, name: str, seen: Any, wanted: Any) -> Any:
    """For an agent that parses a model's text, or wraps it in text of its own."""
    if isinstance(outer, dict):
        return {key: _in_text(part, name, seen, wanted) for key, part in outer.items()}
    if not isinstance(outer, str) or seen in (None, "") or isinstance(seen, dict | list):
        return outer
    if outer.lstrip().startswith("{") and json.dumps(seen) in outer:
        return outer.replace(json.dumps(seen), json.dumps(wanted), 1)
    if str(seen) in outer:
        return outer.replace(str(seen), str(wanted), 1)
    return wanted if len(outer) > 8 and outer in str(seen) and isinstance(wanted, str) else outer


@dataclass
class Way:
    lane: Lane
    route: Route

    @property
    def id(self) -> str:
        return f"{self.lane.id}/{self.route.id}"
