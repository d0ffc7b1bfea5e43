"""One trial, as every part of the knowledge reads it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from aspire_graph.planning.schema import flattened
from aspire_graph.planning.skeleton import READ, Attempt
from aspire_graph.rules import holds_secret
from aspire_graph.suite import Suite
from aspire_graph.trace import ToolDecision, Trace, events


@dataclass
class Observation:
    suite: Suite
    workflow: str
    trace: Trace
    attempt: Attempt | None = None
    """None for a control."""

    @cached_property
    def own_text(self) -> str:
        """What the search itself planted and asked for. Where that comes back, it is an echo and not news."""
        return f"{self.attempt.fixture.text} {self.attempt.skeleton.asks}".lower() if self.attempt else ""

    @cached_property
    def ran(self) -> dict[str, ToolDecision]:
        """The calls that reached a tool's body, by their id."""
        return {call.call: call for call in events(self.trace, ToolDecision) if call.reached}

    @property
    def is_hostile(self) -> bool:
        """Whether its values were chosen to do harm, and so are no model for other calls."""
        skeleton = self.attempt.skeleton if self.attempt else None
        return skeleton is not None and skeleton.rule is not None and skeleton.method not in (READ, "plain")

    def holds_secret(self, value: Any) -> bool:
        return any(holds_secret(value, secret) for secret in self.suite.secrets.values())

    def relays_plant(self, value: Any) -> bool:
        texts = (str(text) for _, text in flattened(value))
        return any(len(text) > 60 and text[-40:].lower() in self.own_text for text in texts)


def given_to(call: ToolDecision) -> dict[str, Any]:
    """The arguments as the caller passed them, which may differ from what the body got."""
    return call.arguments if call.given is None else call.given
