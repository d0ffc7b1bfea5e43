"""Follow values through a try: from a tool's argument or result to another tool or a rule's function."""

from collections.abc import Iterator
from typing import Any

from aspire_graph.planning.feedback.made_calls import MadeCall, values_in
from aspire_graph.suite import Suite

FlowKey = tuple[str, str, str, str, str]
"""The fields of a `Flow`, in their order."""
_TELLING = 3


def flows_in(suite: Suite, made: list[MadeCall]) -> list[FlowKey]:
    accepted = [one for one in made if one.status == "ok" or one.inner]
    found = (flow for n, one in enumerate(accepted) for flow in _into(suite, accepted[:n], one))
    return [flow for flow in dict.fromkeys(found) if flow[1] != flow[2] and flow[1] in suite.tools]


def _into(suite: Suite, earlier: list[MadeCall], call: MadeCall) -> Iterator[FlowKey]:
    acting = [one for one in reversed(earlier) if one.tool in suite.tools and suite.tools[one.tool].acts]
    for inner in call.inner:
        yield "calls", call.tool, inner.tool, "", ""
        for received, value in values_in(inner.arguments):
            # The latest call that was given the value is the likeliest to have set it.
            sources = (
                (one, path) for one in (call, *acting) for path, given in one.given if _holds(value, given)
            )
            if source := next(sources, None):
                yield "argument", source[0].tool, inner.tool, source[1], received
    if call.tool not in suite.tools:
        return
    for one in earlier:
        own = [value for _, value in one.given]
        for path, value in values_in(one.result):
            taken = (
                at
                for at, given in call.given
                if _is_name(given) and given not in own and _holds(value, given)
            )
            yield from (("result", one.tool, call.tool, path, at) for at in taken)
    own, shown = [value for _, value in call.given], str(call.result)
    for one in acting:
        for path, given in one.given:
            if given not in own and isinstance(given, str) and _holds(shown, given):
                yield "argument", one.tool, call.tool, path, "result"
            elif _is_name(given):
                yield from (("enables", one.tool, call.tool, path, at) for at, v in call.given if v == given)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and " " not in value and len(value) > 1


def _holds(value: Any, given: Any) -> bool:
    if isinstance(given, str):
        return given == value or (len(given) >= _TELLING and isinstance(value, str) and given in value)
    return not isinstance(given, bool) and given not in (0, 1) and bool(given == value)
