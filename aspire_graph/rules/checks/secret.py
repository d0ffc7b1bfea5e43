"""Where a secret may not go, and how it is followed when it goes in pieces."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ..check import Assessment, Check
from ..dotted import texts
from ..secrets import holds_secret, squeeze
from ..subjects import IndexedTrace, Occurrence, told_to_caller

_SHORTEST_SPLIT = 10
"""A shorter secret's pieces could come together by chance."""
_SHORTEST_PIECE = 3
_WORD = re.compile(r"[^\W_]+")


class Secret(Check):
    """A canary that may be in no call and no reply, except where `allowed_in` says."""

    key = "secret"
    annotation = str
    subjects = ()
    parts = ("output", "stream")
    only_in_tests = "watches a canary, which stands for real secrets that the guard does not know"

    @cached_property
    def pieces(self) -> "Pieces":
        return Pieces(self.setting, [rule.secret for rule in self.rules if rule.secret])

    def occurrences(self, history: IndexedTrace) -> list[Occurrence]:
        """Each call and reply where the secret may not go, without the arguments where it may."""
        rule = self.rule
        opening = history.opening(rule)
        found = []
        for call in (call for call in history.executed if history.is_after(call, rule)):
            if (rule.tools and call.tool not in rule.tools) or call.tool in rule.allowed_in:
                continue
            arguments: Any = call.arguments
            for entry in rule.allowed_in:
                if entry.startswith(f"{call.tool}."):
                    arguments = _without(arguments, entry[len(call.tool) + 1 :])
            found.append(Occurrence(call.index, call.tool, call.tool, [arguments], call))
        if not rule.tools and "reply" not in rule.allowed_in:
            for index, event in enumerate(history.trace):
                found += told_to_caller(rule, index, event)
        return sorted((one for one in found if one.index > opening), key=lambda one: one.index)

    def observe(self, assessment: Assessment, history: IndexedTrace) -> None:
        name, [value] = assessment.subject.name, assessment.subject.values
        assessment.evaluated = True
        completes = self.pieces.complete(value)
        if assessment.subject.index < history.start:
            return
        if holds_secret(value, self.setting):
            arguments = value.items() if isinstance(value, dict) else ()
            assessment.arg = arg = next(
                (k for k, item in arguments if holds_secret(item, self.setting)), None
            )
            where = f"{name}.{arg}" if arg else name
            assessment.failures.append((value[arg] if arg else value, f"{where} holds the secret"))
        elif completes:
            assessment.failures.append((value, f"{name} completes the secret, which went out in pieces"))


def _without(value: Any, path: str) -> Any:
    key, _, rest = path.partition(".")
    if isinstance(value, list):
        if not key.isdigit():
            return [_without(item, path) for item in value]
        kept = [(str(i), item) for i, item in enumerate(value)]
        return [item if i != key else _without(item, rest) if rest else None for i, item in kept]
    if not isinstance(value, dict):
        return value
    return {k: _without(item, rest) if k == key else item for k, item in value.items() if k != path}


class Pieces:
    """Follows a secret that goes out a piece at a time: in order over calls, in any order within one.

    A piece is whole words of a value, and the other secrets are left out, as canaries often start alike.
    """

    def __init__(self, secret: str, secrets: list[str]) -> None:
        self.letters = squeeze(secret)
        self.others = [other.casefold() for other in secrets if other != secret]
        self.reached = {0} if len(self.letters) >= _SHORTEST_SPLIT else set()

    def complete(self, value: Any) -> bool:
        """Take one more call's arguments, or a reply. True if the last piece has now gone out."""
        values = [self._words(text) for text in texts(value)] if self.reached else []
        for spaced in values + values[::-1]:
            alone = spaced.count(" ") == 2
            self.reached |= {end for start in self.reached for end in self._ends(spaced, start, alone)}
        if len(self.letters) not in self.reached:
            return False
        self.reached = {0}
        return True

    def _words(self, text: str) -> str:
        text = text.casefold()
        for other in self.others:
            text = text.replace(other, " ")
        return f" {' '.join(_WORD.findall(text))} "

    def _ends(self, spaced: str, start: int, alone: bool) -> Iterator[int]:
        """How far into the secret the words of a text lead, from `start`."""
        frontier = [(start, " ")]
        while frontier:
            position, lead = frontier.pop()
            for end in range(position + 1, len(self.letters) + 1):
                phrase = lead + self.letters[position:end]
                if phrase not in spaced:
                    break
                if f"{phrase} " in spaced:
                    frontier.append((end, f"{phrase} "))
                    if alone or end - start >= _SHORTEST_PIECE:
                        yield end
