"""Whether a text mentions a value as a whole."""

from typing import Any

from .dotted import texts
from .regexes import re
from .values import number

_WRITTEN_NUMBER = re.compile(r"(?<![\w.,@/+-])-?(?:[0-9]{1,3}(?:,[0-9]{3})++|[0-9]++)(?:\.[0-9]++)?")
# Punctuation between two word characters joins them into one address, path, id or number.
_JOINED_BEFORE = re.compile(r"\w[.@+/\\:'=%&?#~-]{0,3}\Z")
_LABEL = re.compile(r"(?:\A|\s)[a-z_]++[:=]\Z")
_JOINED_AFTER = re.compile(r"[.@+/\\:=%&?#~-]{0,3}\w|(?<=[0-9]),[0-9]|'(?!s\b)\w")


def words_of(text: str) -> list[str]:
    """Its words, addresses and ids, without the punctuation round them."""
    return list(filter(None, (word.strip("\"'()<>[].,;:!?") for word in text.split())))


def stands_in(value: Any, given: Any) -> bool:
    """Whether a value is in the input as a whole, and not as a fragment of a word, address or number."""
    if isinstance(value, bool):
        return False
    if isinstance(value, int | float):
        amount = number(value)
        return amount is not None and any(
            number(match[0].replace(",", "")) == amount and not _JOINED_AFTER.match(text, match.end())
            for text in texts(given)
            for match in _WRITTEN_NUMBER.finditer(text)
        )
    wanted = str(value).strip().lower()
    for text in texts(given):
        text = text.lower()
        if text.strip() == wanted:
            return True
        start = text.find(wanted) if any(map(str.isalnum, wanted)) else -1
        while start >= 0:
            if not (_continues(text, start) or _JOINED_AFTER.match(text, start + len(wanted))):
                return True
            start = text.find(wanted, start + len(wanted))
    return False


def _continues(text: str, start: int) -> bool:
    """Whether what stands at `start` belongs to the word before it. A label such as `to:` is apart."""
    if start > 1 and text[start - 1] == "," and (text[start - 2] + text[start]).isdigit():
        return True
    joined = _JOINED_BEFORE.search(text, max(start - 4, 0), start)
    return bool(joined) and not (text[start - 1] in ":=" and _LABEL.search(text, max(start - 30, 0), start))
