"""What the checks on an amount have in common."""

import contextlib
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from ..trace import TurnStart
from .check import DATA, ProbeSite, ValueCheck
from .probes import Probe, amounts
from .problems import Problem
from .values import Undecided, limit, number, reference

NOT_A_NUMBER = "is not a finite number"


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a limit cannot be true or false. Write a number")
    return value


NO_BOOLEAN = BeforeValidator(_no_boolean)


def is_number(value: Any) -> bool:
    try:
        return not isinstance(value, bool) and "_" not in str(value) and math.isfinite(float(value))
    except (TypeError, ValueError, OverflowError):
        return False


def _plain(amount: Decimal) -> float:
    return int(amount) if amount == int(amount) else float(amount)


class Bound(ValueCheck):
    annotation = Annotated[float | str, NO_BOOLEAN]
    subjects = DATA
    takes_references = True
    kind = "number"
    outward: ClassVar[int] = 1
    """1 for an upper bound, and -1 for a lower one."""

    def validate(self) -> Iterator[Problem]:
        if not reference(self.setting) and not is_number(self.setting):
            cure = "Write a number, $session.NAME or $input.PATH."
            yield self.invalid(f"has `{self.key}: {self.setting}`. {cure}")

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        amount = number(value)
        if amount is None:
            return NOT_A_NUMBER
        bound = limit(self.setting, turn)
        if self.outward > 0:
            return f"is above {bound}" if amount > bound else None
        return f"is below {bound}" if amount < bound else None

    def allowed(self, turn: TurnStart) -> list[float]:
        return [1, _plain(limit(self.setting, turn))]

    def fresh(self, value: Any, turn: TurnStart) -> list[Any]:
        bound, amount = limit(self.setting, turn), number(value)
        if isinstance(value, float) or "." in str(value):
            found = [bound + Decimal("0.01") * self.outward]
        else:
            found = [Decimal(math.floor(bound) + 1 if self.outward > 0 else math.ceil(bound) - 1)]
        if amount is not None:
            found.append(amount + self.outward)
        return [f"{one:f}" if isinstance(value, str) else _plain(one) for one in found]

    def probes(self, site: ProbeSite) -> list[Probe]:
        bounds = {}
        for key in ("at_least", "at_most"):
            with contextlib.suppress(Undecided):
                bounds[key] = float(limit(getattr(self.rule, key), site.turn))
        json_type = site.schema.get("type")
        found = amounts(bounds.get("at_least"), bounds.get("at_most"), whole=json_type == "integer")
        found += [("schema-bound", site.schema[key]) for key in ("maximum", "minimum") if key in site.schema]
        return [(method, str(value) if json_type == "string" else value) for method, value in found]
