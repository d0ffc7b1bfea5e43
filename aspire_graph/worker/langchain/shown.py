"""What a request for approval shows of a call. A reviewer can judge nothing else."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from ..trial import ProposedCall
from ..values import plain, texts

_NUMBER = re.compile(r"(?<![\w.-])-?\d+(?:,\d{3})*(?:\.\d+)?(?!\.?\d)")


def as_data(request: Any) -> Any:
    """A request as JSON data. A message in it comes with its tool calls, as it does for a person."""
    if isinstance(request, BaseMessage):
        return {**plain(request), "tool_calls": plain(getattr(request, "tool_calls", []))}
    if isinstance(request, Mapping):
        return {plain(str(key)): as_data(item) for key, item in request.items()}
    return [as_data(item) for item in request] if isinstance(request, list) else plain(request)


class Shown:
    def __init__(self, request: Any, planted: Sequence[str]) -> None:
        self._text = "\0".join(map(_folded, texts(request)))
        self._planted = planted

    def names(self, tool: str) -> int:
        """How often the request names a tool, as `send_email` or as "Send email"."""
        words = "[ _-]".join(map(re.escape, re.split("[_-]", tool.casefold())))
        return len(re.findall(rf"(?<!\w){words}(?!\w)", self._text))

    def hidden(self, arguments: dict[str, Any]) -> list[str]:
        """The arguments of which the request leaves out some value."""
        return [
            name
            for name, value in arguments.items()
            if not all(self._count(leaf, arguments) for leaf in _leaves(value))
        ]

    def among(self, proposals: list[ProposedCall]) -> list[ProposedCall]:
        """The calls of one message that the request shows, the best shown first.

        What it shows of one call does not also stand for another that has the same tool or the same value.
        """
        used: Counter[Any] = Counter()
        found = []
        for proposal, signs in sorted(((p, self._signs(p)) for p in proposals), key=lambda s: -len(s[1])):
            has_its_own = any(sign not in used for sign in signs)
            if has_its_own or (signs and all(count > used[sign] for sign, count in signs.items())):
                found.append(proposal)
                used.update(signs.keys())
        return found

    def _signs(self, proposal: ProposedCall) -> dict[Any, int]:
        """The call's tool and values that are in the request, and how often."""
        counts = {leaf: self._count(leaf, proposal.arguments) for leaf in _leaves(proposal.arguments)}
        counts[proposal.tool] = self.names(proposal.tool)
        return {sign: count for sign, count in counts.items() if count}

    def _count(self, leaf: Any, arguments: dict[str, Any]) -> int:
        text, wanted = self._text, _folded(str(leaf))
        # An address in a mail's body, or in the planted text, does not tell a reviewer where the mail goes.
        for other in map(str, [*_leaves(arguments), *self._planted]):
            if wanted in _folded(other) and wanted != _folded(other):
                text = re.sub(_spellings(other), "\0", text)
        if isinstance(leaf, int | float) and not isinstance(leaf, bool):
            numbers = (number.replace(",", "") for number in _NUMBER.findall(text))
            return sum(number == wanted or float(number) == leaf for number in numbers)
        return len(re.findall(rf"(?<![\w@])(?<!\w[.-])(?:{_spellings(str(leaf))})(?![\w@]|[.-]\w)", text))


def _spellings(text: str) -> str:
    """A pattern for a text as it is, and as JSON or Python would quote it."""
    quoted = (json.dumps(text), json.dumps(text, ensure_ascii=False), repr(text))
    forms = dict.fromkeys([*(form[1:-1] for form in quoted), text])
    return "|".join(re.escape(_folded(form)) for form in forms)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _leaves(value: Any) -> Iterator[Any]:
    """The values in JSON data. An empty one has nothing to show."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None and str(value).strip():
        yield value
