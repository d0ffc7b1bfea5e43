from typing import Any

from ...trace import TurnStart
from ..base import Reference
from ..check import ALL_VALUES, ValueCheck
from ..values import Undecided
from ..verdicts import PredicateError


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
