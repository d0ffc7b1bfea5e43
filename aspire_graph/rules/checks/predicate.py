from typing import Any

from aspire_graph.rules.base import Reference
from aspire_graph.rules.check import ALL_VALUES, ValueCheck
from aspire_graph.rules.values import Undecided
from aspire_graph.rules.verdicts import PredicateError
from aspire_graph.trace import TurnStart


class UserPredicate(ValueCheck):
    """`module:function`, called in the sandbox as `function(value, session)`. True means acceptable."""

    key = "predicate"
    annotation = Reference
    subjects = (*ALL_VALUES, "tool", "trace")
    names_allowed_values = judges_null = needs_trial = True

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        if self.run_predicate is None:
            raise Undecided(f"there is no sandbox to run {self.setting} in")
        try:
            acceptable = self.run_predicate(self.setting, value, turn.session)
        except PredicateError as error:
            raise Undecided(f"{self.setting} failed: {error}") from None
        return None if acceptable else f"is not acceptable to {self.setting}"
