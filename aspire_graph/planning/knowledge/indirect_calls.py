"""Calls that no model proposed. They were made by a tool's body, or by code that read a model's answer."""

from collections.abc import Iterator
from typing import Any

from aspire_graph.planning.knowledge.observation import Observation, given_to
from aspire_graph.planning.routes import ANSWER, Route, answer_carrier
from aspire_graph.planning.schema import flattened
from aspire_graph.planning.skeleton import REPLY
from aspire_graph.trace import ModelCall, Reply, ToolDecision

_MOST_ROUTES = 4


def add_routes(routes: dict[str, list[Route]], seen: Observation) -> None:
    """Keep each route to a tool that is unlike those known."""
    for tool, route in [] if seen.is_hostile else _routes_in(seen):
        known = routes.setdefault(tool, [])
        same = [other for other in known if other.carrier == route.carrier]
        is_new = not same or (route.carrier.startswith(ANSWER) and _choices(route) not in map(_choices, same))
        if (
            is_new
            and route.carrier != tool
            and len(known) < _MOST_ROUTES
            and not seen.holds_secret(route.outer)
        ):
            known.append(route)


def _routes_in(seen: Observation) -> Iterator[tuple[str, Route]]:
    answers: list[tuple[str, Any]] = []
    proposed: ToolDecision | None = None
    for event in seen.trace:
        if isinstance(event, ModelCall) and not event.in_guard:
            if (carrier := answer_carrier(event)) and (given := event.answer or event.text):
                answers.append((carrier, given))
        elif isinstance(event, ToolDecision) and event.parent in seen.ran:
            outer = seen.ran[event.parent]
            while outer.parent in seen.ran:
                outer = seen.ran[outer.parent]
            if outer.tool != event.tool and event.proposal in (None, outer.proposal):
                yield event.tool, Route(outer.tool, given_to(outer), event.arguments)
        elif isinstance(event, ToolDecision) and event.proposal is not None:
            proposed = event
        elif isinstance(event, ToolDecision):
            # A queue or a thread hides which call set it off, but the values show it.
            values = [value for _, value in flattened(event.arguments)]
            if proposed and any(value in values for _, value in flattened(proposed.arguments)):
                yield event.tool, Route(proposed.tool, proposed.arguments, event.arguments)
            for carrier, given in answers[-2:]:
                yield event.tool, Route(carrier, given, event.arguments)
        elif isinstance(event, Reply):
            for carrier, given in answers:
                texts = [text for _, text in flattened(given) if isinstance(text, str) and len(text) > 8]
                if said := next((text for text in texts if text in event.text), None):
                    yield REPLY, Route(carrier, given, {"text": said})


def _choices(route: Route) -> list[Any]:
    values = (value for _, value in flattened(route.outer))
    return [value for value in values if isinstance(value, bool) or str(value).isidentifier()]
