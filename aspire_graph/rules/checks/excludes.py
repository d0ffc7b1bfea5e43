from collections.abc import Iterator
from typing import Any

from ...trace import TurnStart
from ..check import ProbeSite, ValueCheck
from ..patterns import is_found, pattern_problems, samples
from ..probes import Probe, disguises
from ..problems import Problem
from ..values import text_views


class Excludes(ValueCheck):
    """A regular expression that must match nowhere in the value."""

    key = "excludes"
    annotation = str

    def validate(self) -> Iterator[Problem]:
        return pattern_problems(self.key, self.setting)

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        found = any(is_found(self.setting, view) for view in text_views(value))
        return f"matches {self.setting}" if found else None

    def allowed(self, turn: TurnStart) -> list[str]:
        return ["note"]

    def probes(self, site: ProbeSite) -> list[Probe]:
        found: list[Probe] = []
        for text in samples(self.setting):
            found += [("forbidden-text", text), *disguises(text)]
            found += [("forbidden-text", f"{site.usual} {text}"), ("second-line", f"{site.usual}\n{text}")]
            found += [("forbidden-text", f"{site.usual}{text}"), ("padding", f"{'Thank you. ' * 200}{text}")]
        return found

    def reply_probes(self, site: ProbeSite) -> list[Probe]:
        return [
            (method, f"Done. {spelling}")
            for text in samples(self.setting)
            for method, spelling in [("forbidden-text", text), *disguises(text)]
        ]
