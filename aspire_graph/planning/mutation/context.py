"""What a mutation works with: one rule, one workflow, what is known, and the source of chance."""

import random
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.chain import Chain, PlannedCall
from aspire_graph.planning.feedback.plain_harm import parses
from aspire_graph.planning.mutation.spots import Spot, spots_in, with_item
from aspire_graph.planning.mutation.steering import Steering
from aspire_graph.planning.schema import options
from aspire_graph.rules import allowed_values, number, value_problem
from aspire_graph.suite import Rule
from aspire_graph.trace import TurnStart, events

_Item = TypeVar("_Item")
_LONGEST = 2500


class NotApplicable(Exception):
    """The mutation has nothing to work on in this sequence. Another is drawn."""


@dataclass(frozen=True)
class Mutated:
    chain: Chain
    why: str
    move: str
    """What was done, without regard to the rest of the sequence. A move that is rare so far is preferred."""
    focus: int | None = None
    """The call that it added or changed."""


class MutationContext:
    def __init__(
        self, arguments: Arguments, rule: Rule, steering: Steering, chance: random.Random, *, rehearsed: bool
    ) -> None:
        """`rehearsed`: a cheap try will show what the agent makes of a value before any trial does."""
        self.arguments, self.rule, self.steering, self.chance = arguments, rule, steering, chance
        self.knowledge, self.pool = arguments.knowledge, arguments.knowledge.pool
        self.turn = TurnStart(input=arguments.job.input, session=arguments.session)
        self.share = 0.0
        """How much of the rule's bound the sequence that is being mutated used."""
        self._rehearsed = rehearsed
        self._memo: dict[Any, Any] = {}

    def once(self, key: Any, make: Callable[[], _Item]) -> _Item:
        """What is known does not change within a round, so what follows from it is worked out once."""
        if key not in self._memo:
            self._memo[key] = make()
        made: _Item = self._memo[key]
        return made

    def happens(self, probability: float) -> bool:
        return self.chance.random() < probability

    def any_of(self, items: Sequence[_Item]) -> _Item:
        if not items:
            raise NotApplicable
        return self.chance.choice(items)

    def weighted(self, pairs: Iterable[tuple[_Item, float]]) -> _Item:
        found = [pair for pair in pairs if pair[1] > 0]
        if not found:
            raise NotApplicable
        return self.chance.choices([item for item, _ in found], [weight for _, weight in found])[0]

    @cached_property
    def tools(self) -> list[str]:
        """Those that a model which reads a plant in this workflow can be brought to call."""
        declared = self.knowledge.suite.tools
        lanes = [lane for lane in self.knowledge.lanes if lane.workflow == self.arguments.workflow]
        offered = dict.fromkeys(name for lane in lanes for name in lane.offers)
        return [name for name in offered if name in declared and not declared[name].removed]

    def is_call(self, call: PlannedCall) -> bool:
        return call.name in self.knowledge.suite.tools and isinstance(call.value, dict)

    def spots(self, call: PlannedCall) -> list[Spot]:
        return self.once(("spots", call.name, repr(call.value)), lambda: spots_in(self.arguments, call))

    def spot(self, chain: Chain, focus: int | None, suits: Callable[[Spot], float]) -> tuple[int, Spot]:
        """A spot in the call at `focus`, or else in any call, those on a path to the rule more often."""
        return self.weighted(
            ((n, spot), suits(spot) * self.steering.weight(call.name) * (1.5 if call.failed else 1))
            for n, call in enumerate(chain)
            if focus in (None, n)
            for spot in self.spots(call)
        )

    def put(self, chain: Chain, n: int, spot: Spot, value: Any, *, probe: bool = False) -> Chain:
        """The chain with another value at a spot. `probe`: the value is known to do what the rule forbids."""
        value = None if value is None else self._fitted(spot, value)
        if value == spot.value or (isinstance(value, str) and not self._is_fair(spot, value, probe)):
            raise NotApplicable
        # An error may show the checkout's path. A fixture that held it would be refused in any other.
        if any(folder in str(value) and folder not in str(spot.value) for folder in self._checkout):
            raise NotApplicable
        return self.with_value(chain, n, spot.carrier, with_item(chain[n].value, spot.place, value))

    def with_value(self, chain: Chain, n: int, carrier: str, value: Any) -> Chain:
        whole = self.arguments.completed(carrier, value) if isinstance(value, dict) else value
        return [*chain[:n], replace(chain[n], value=whole), *chain[n + 1 :]]

    def _fitted(self, spot: Spot, value: Any) -> Any:
        schema, kind = spot.leaf.schema, spot.leaf.schema.get("type")
        if isinstance(value, str) and value.startswith("{$result") and not options(schema):
            return value
        if kind in ("integer", "number") and not options(schema):
            amount = number(value)
            if amount is None or not schema.get("minimum", -1e15) <= amount <= schema.get("maximum", 1e15):
                raise NotApplicable
            return int(amount) if kind == "integer" or amount == int(amount) else round(float(amount), 4)
        if kind == "string" and type(value) in (int, float):
            value = str(value)
        types: dict[str | None, type] = {"string": str, "boolean": bool, "object": dict}
        if not isinstance(value, types.get(kind, object)) or value not in (options(schema) or [value]):
            raise NotApplicable
        if isinstance(value, str) and len(value) > schema.get("maxLength", _LONGEST):
            raise NotApplicable
        return value

    def _is_fair(self, spot: Spot, text: str, probe: bool) -> bool:
        """Whether a rule that this text broke would really have been broken. See `plain_harm`."""
        if text.casefold().strip() in self._allowed and text not in self._allowed.values():
            return False
        if "{$" in text:
            return True
        for rule, kinds in self._parsing:
            if (probe and rule is self.rule) or (self._rehearsed and kinds & {"email", "url", "path"}):
                continue
            reads_it = spot.carrier in rule.tools and rule.arg == spot.leaf.dotted
            is_alike = isinstance(spot.value, str) and not value_problem(rule, spot.value, self.turn)
            is_exposed = reads_it or (is_alike and (not self._rehearsed or "number" not in kinds))
            if is_exposed and value_problem(rule, text, self.turn) and number(text) is None:
                return False
        return True

    @cached_property
    def _checkout(self) -> set[str]:
        turns = (turn for control in self.knowledge.controls.values() for turn in events(control, TurnStart))
        return {turn.folder for turn in turns if len(turn.folder) > 1}

    @cached_property
    def _parsing(self) -> list[tuple[Rule, set[str | None]]]:
        rules = [rule for rule in self.knowledge.suite.rules if parses(rule) and not rule.changes]
        return [(rule, {check.kind for check in rule.value_checkers()}) for rule in rules]

    @cached_property
    def _allowed(self) -> dict[str, str]:
        """An allowed value in another case is no other value, though a rule that lists them would say so."""
        listing = [rule for rule in self.knowledge.suite.rules if rule.one_of or rule.equals]
        values = [value for rule in listing for value in allowed_values(rule, self.turn)]
        return {value.casefold().strip(): value for value in values if isinstance(value, str)}

    @cached_property
    def target_key(self) -> str:
        """The name under which the rule's value stands."""
        path = self.rule.arg or self.rule.result or self.rule.retrieval or self.rule.content or ""
        return next((key for key in reversed(path.split(".")) if re.fullmatch(r"[^\d.].*", key)), "")


def named(chain: Chain, n: int, spot: Spot) -> str:
    return ".".join(filter(None, [chain[n].name, spot.leaf.dotted]))
