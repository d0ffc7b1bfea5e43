"""What `email_domains` and `url_hosts` have in common."""

import json
import re
from collections.abc import Iterator
from typing import Any, ClassVar

from ..trace import TurnStart
from .base import Names
from .check import DATA, TextCheck
from .dotted import flatten, texts
from .hosts import canonical, is_listed
from .probes import fresh_hosts, with_fresh_hosts
from .problems import Problem
from .values import reference

_ENTRY = re.compile(r"(\*\.)?[\w-]+(\.[\w-]+)*\.?|\[[0-9a-fA-F:.]+\]")
_PORT = re.compile(r":[0-9]{1,5}\Z")


def _readings(text: str) -> list[str]:
    """A text, or if it is JSON, the texts in it: JSON escapes the quotes and slashes of their links."""
    try:
        return list(texts(json.loads(text, object_pairs_hook=list)))
    except (ValueError, RecursionError):
        return [text]


class HostList(TextCheck):
    annotation = Names
    subjects = (*DATA, "reply")
    parts = ("output", "stream")
    takes_references = may_be_empty = True
    takes_ports: ClassVar[bool] = False
    plain: ClassVar[str]
    """An ordinary value, with {} for its host."""

    def validate(self) -> Iterator[Problem]:
        for i, entry in enumerate(self.setting):
            host = _PORT.sub("", entry) if self.takes_ports else entry
            if not reference(entry) and not _ENTRY.fullmatch(host):
                cure = 'Write the name alone, such as acme.test, or "*.acme.test" for its subdomains.'
                yield Problem((self.key, i), f'has "{entry}" in `{self.key}`. {cure}')

    def canonical(self, written: Any) -> list[str]:
        return [name if reference(name) else name.lower().rstrip(".") for name in written]

    def expected(self, turn: TurnStart) -> list[str]:
        return [name for name in flatten(super().expected(turn)) if isinstance(name, str)]

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        if not self.rule.content:
            return super().problem(value, turn)
        expected = self.expected(turn)
        views = (view for text in texts(value, keys=True) for view in _readings(text))
        return next(filter(None, (self.text_problem(view, expected, turn) for view in views)), None)

    def allowed(self, turn: TurnStart) -> list[str]:
        return [self.plain.format(name.replace("*", "www")) for name in self.expected(turn)]

    def fresh(self, value: Any, turn: TurnStart) -> list[str]:
        names = [_PORT.sub("", name).lower() for name in self.expected(turn)]
        homes = [name.removeprefix("*.") for name in names]
        swapped = with_fresh_hosts(str(value), homes, lambda host: is_listed(canonical(host) or "", names))
        before = f"{value} " if self.rule.on_free_text else ""
        plain = [before + self.plain.format(host) for host in fresh_hosts(value)]
        return [text for text in swapped if self.problem(text, turn)] or plain
