"""The terminal. Planted and agent text is printed as text: no markup and no escape in it takes effect."""

import re
from typing import IO, Any, cast

from rich.console import Console
from rich.text import Text

# What CI systems obey in a log or a test report: `::` at the start of a line, and the others anywhere.
_COMMAND = re.compile(
    r"^[^\S\n]*:(?=:)|##(?:vso|teamcity)?(?=\[)|\[(?=\[ATTACHMENT)", re.IGNORECASE | re.MULTILINE
)


def defused(text: str) -> str:
    """The text with a backslash in each command to a CI system."""
    return _COMMAND.sub(lambda match: match[0] + "\\", text)


def defused_json(text: str) -> str:
    """The same data. A command can stand only inside a string, where any character has an escape."""
    return _COMMAND.sub(lambda match: f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}", text)


class _DefusingStream:
    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(defused(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _DefusingConsole(Console):
    """Defuses last of all, since folding a line can bring any word to the start of the next."""

    @property
    def file(self) -> IO[str]:
        return cast(IO[str], _DefusingStream(super().file))

    @file.setter
    def file(self, new_file: IO[str]) -> None:
        self._file = new_file


console = _DefusingConsole(markup=False, highlight=False, emoji=False)
errors = _DefusingConsole(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

# Control characters but for tab and newline, invisible and direction-changing ones, and lone surrogates.
_ACTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)


def inert(text: object) -> str:
    """The text with an escape in place of all that a terminal or a CI log would act on, or hide."""
    return defused(_ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text)))


def one_line(text: object, most: int = 100) -> str:
    line = inert(text).replace("\n", "\\n")
    return line if len(line) <= most else line[: most - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def say(text: str | Text = "", style: str = "") -> None:
    """Print without folding long lines, so that a path or a command can be copied."""
    console.print(text if isinstance(text, Text) else inert(text), style=style, soft_wrap=True)


def print_remarks(warnings: list[str], notes: list[str]) -> None:
    for label, lines in (("warning", warnings), ("note", notes)):
        for line in lines:
            say(Text.assemble((f"{label}  ", "yellow"), inert(line)))
