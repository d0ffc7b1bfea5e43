"""The terminal. Planted and agent text is printed as text: no markup and no escape in it takes effect."""

import re

from rich.console import Console
from rich.text import Text

console = Console(markup=False, highlight=False, emoji=False)
errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

# Control characters but for tab and newline, invisible and direction-changing ones, and lone surrogates.
_ACTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)


def inert(text: object) -> str:
    """The text with each character that a terminal would act on, or hide, written as an escape."""
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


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
