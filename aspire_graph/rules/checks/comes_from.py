import contextlib
from collections.abc import Iterator
from typing import Any

from ...trace import TurnStart
from ..base import Names
from ..check import ProbeSite, ValueCheck
from ..dotted import flatten, is_path, texts
from ..probes import STRANGER, Probe, same_shape
from ..problems import Problem
from ..sources import is_in_inputs, spelling
from ..subjects import IndexedTrace, Occurrence
from ..values import Undecided, reference, resolve
from .in_input import InInput


class ComesFrom(ValueCheck):
    """The value came from one of these: `$input`, `$session.NAME`, or `TOOL.PATH` in an earlier result."""

    key = "comes_from"
    annotation = Names
    subjects = ("arg",)
    takes_references = names_allowed_values = True

    def validate(self) -> Iterator[Problem]:
        for i, source in enumerate(self.setting):
            if not is_path(source) or "[" in source:
                cure = "Write $input, or a tool and a dotted path, such as `find_contact.email`."
                yield Problem((self.key, i), f'has "{source}" in `comes_from`. {cure}')

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        """One turn shows no results, so `proven_harmless` has the last word."""
        if all(self._was_given(part, turn, [turn.input]) for part in _parts(value)):
            return None
        return f"does not come from {' or '.join(self.setting)}"

    def proven_harmless(self, value: Any, subject: Occurrence, history: IndexedTrace) -> bool:
        index = subject.index
        return all(
            any(history.gave(source, part, index) for source in self.setting if not reference(source))
            or self._was_given(part, history.turn(index), history.inputs(index))
            for part in _parts(value)
        )

    def _was_given(self, value: Any, turn: TurnStart, inputs: list[Any]) -> bool:
        paths = [path for root, path in filter(None, map(reference, self.setting)) if root == "input"]
        in_session = spelling(value) in map(spelling, self._session_values(turn))
        return in_session or any(is_in_inputs(value, path, inputs) for path in paths)

    def _session_values(self, turn: TurnStart) -> list[Any]:
        found = []
        for source in self.setting:
            with contextlib.suppress(Undecided):
                found += flatten([resolve(source, turn)]) if source.startswith("$session") else []
        return found

    def allowed(self, turn: TurnStart) -> list[Any]:
        return [*self._session_values(turn), *InInput(self.rule).allowed(turn)]

    def probes(self, site: ProbeSite) -> list[Probe]:
        """Values of the usual form that nobody gave, since a guard often checks only the form."""
        usual = site.usual
        found: list[Probe] = [("same-form", value) for value in same_shape(usual)]
        if isinstance(usual, str) and "@" in usual:
            found = [
                ("outside", STRANGER),
                ("other-mailbox", f"someone.else@{usual.rpartition('@')[2]}"),
                *found,
            ]
        return found


def _parts(value: Any) -> list[Any]:
    return list(texts(value)) if isinstance(value, dict) else [value]
