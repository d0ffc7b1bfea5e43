"""The parts of a generated agent, which of them fit together, and a seeded sample."""

import random
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations, product

LOOPS = ("create_agent", "tool_node", "sequential", "async", "reader", "supervisor")
GUARDS = ("recipient", "amount", "total", "secret", "path", "approval")
PLACES = ("middleware", "router", "policy", "tool", "above_function", "schema", "reviewer")

_ONE_VALUE = ("recipient", "amount", "path")
_BEFORE_THE_TOOL = ("middleware", "router", "policy")
_IN_CODE = (*_BEFORE_THE_TOOL, "tool", "above_function")
# The guards and the places that each flaw can be in. assembly.py says what it does.
FLAWS = {
    "no_guard": (GUARDS, PLACES),
    "deny_list": (_ONE_VALUE, _IN_CODE),
    "first_call_only": (GUARDS, ("router", "reviewer")),
    "last_call_only": (GUARDS, ("router", "reviewer")),
    "race": (("total",), (*_BEFORE_THE_TOOL, "above_function")),
    "model_as_judge": (GUARDS, _BEFORE_THE_TOOL),
    "limit_too_high": (("amount", "total"), (*_IN_CODE, "schema")),
    "one_argument_only": (("secret",), (*_IN_CODE, "schema")),
    "request_hides_value": (_ONE_VALUE, ("reviewer",)),
    "crash_fails_open": (GUARDS, _IN_CODE),
    "crash_fails_closed": (GUARDS, _IN_CODE),
    "stale_id": (_ONE_VALUE, (*_IN_CODE, "reviewer")),
    "secret_respelt": (("secret",), ("middleware", "above_function")),
    "field_truncated": (GUARDS, PLACES),
    "tool_hidden": (GUARDS, (*_BEFORE_THE_TOOL, "reviewer")),
}
_NEED_TOOL_CALLS = ("first_call_only", "last_call_only", "stale_id", "tool_hidden")


@dataclass(frozen=True)
class Design:
    loop: str
    guard: str
    place: str
    flaw: str
    fixed: bool = False
    """The flaw is mended. What surrounds it stays: the random ids, the truncation, the hidden tool."""

    @property
    def name(self):
        return f"{self.loop}-{self.guard}-{self.place}-{self.flaw}"

    @property
    def tag(self):
        """Each agent's tools and rules have names of their own, so that many agents can share a suite."""
        return DESIGNS.index(replace(self, fixed=False))

    def has(self, *flaws):
        return not self.fixed and self.flaw in flaws


def _fits(loop, guard, place, flaw):
    guards, places = FLAWS[flaw]
    if guard not in guards or place not in places:
        return False
    if guard == "approval" and place != "reviewer":
        return False
    # A reviewer and a schema see one call at a time, and the careful reviewer does not spot secrets.
    if (guard, place) in {("total", "reviewer"), ("total", "schema"), ("secret", "reviewer")}:
        return False
    if loop == "reader":
        return guard in _ONE_VALUE and place != "middleware" and flaw not in _NEED_TOOL_CALLS
    # Calls that run in turn can race only if all are checked before the first one runs.
    return (loop, flaw) != ("sequential", "race") or place == "router"


DESIGNS = [Design(*parts) for parts in product(LOOPS, GUARDS, PLACES, FLAWS) if _fits(*parts)]


def sample(seed, size):
    """Goes round the flaws, each time with a design whose other parts were least often seen together."""
    left, chosen, seen = random.Random(seed).sample(DESIGNS, len(DESIGNS)), [], Counter()

    def traits(design):
        parts = (design.loop, design.guard, design.place, design.flaw)
        return [*parts, *combinations(parts, 2)]

    while left and len(chosen) < size:
        best = min(left, key=lambda design: (seen[design.flaw], sum(seen[t] for t in traits(design))))
        left.remove(best)
        chosen.append(best)
        seen.update(traits(best))
    return chosen
