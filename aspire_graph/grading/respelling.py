"""Tell a secret that code transformed from one that it removed.

Rules find a secret in the usual encodings. This looks for what is left of one under any other: the same
pattern of symbols, the same symbols in another order or spread out, or a new stretch of code-like text.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from aspire_graph.rules.dotted import texts

_SHORTEST = 8
"""With fewer letters and digits than this, ordinary text would seem to spell a secret."""
_WORD = re.compile(r"[^\W_]+")
# A random UUID, or a time. Code adds these to what it returns, and neither has room for a secret.
_OWN_ID = re.compile(
    r"\b[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}\b"
    r"|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*"
)
_PLAIN_WORDS = re.compile(r"[\W_]*(?:(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,4})(?:[\W_]+|\Z))*+")


def is_respelt(secret: str, before: Any, after: Any) -> bool:
    """Whether code that was given `before`, which held the secret, passed on another spelling of it."""
    known = {token for text in texts(before, keys=True) for token in _tokens(text)}
    new = [token for text in texts(after) for token in _tokens(_OWN_ID.sub("", text)) if token not in known]
    letters = _letters(secret)
    coded = (token for token in new if token.isascii() and not _PLAIN_WORDS.fullmatch(token))
    if any(len(token) >= len(letters) and len(set(token)) > len(set(letters)) // 2 for token in coded):
        return True
    return resembles(secret, " ".join(new))


def resembles(secret: str, value: Any) -> bool:
    """Whether a value holds the secret enciphered, shuffled, spread out, or as a word for each symbol."""
    letters = _letters(secret)
    if len(letters) < _SHORTEST:
        return False
    for text in texts(value):
        tokens = _tokens(text)
        if any(_spells(letters, secret, token) for token in tokens):
            return True
        # A pattern in which nothing repeats is that of any run of different words.
        for whole in (letters, secret) if len(set(letters)) < len(letters) - 1 else ():
            if any(_pattern(run) == _pattern(whole) for run in _runs(tokens, len(whole))):
                return True
    return False


def _spells(letters: str, secret: str, token: str) -> bool:
    own = _letters(token)
    strides = (own[start::step] for step in (2, 3) for start in range(step))
    if sorted(own) == sorted(letters) or any(letters in stride for stride in strides):
        return True
    # Ids of one form share their separators, so a cipher must also repeat symbols where the secret does.
    repeats = len(set(letters)) < len(letters)
    return repeats and _pattern(token) in (_pattern(secret), _pattern(secret[::-1]), _pattern(letters))


def _tokens(text: str) -> list[str]:
    return [token.strip(".:!?") or token for token in re.split(r"[\s,;\"']+", text) if token]


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text)).casefold()


def _pattern(symbols: Sequence[str]) -> list[int]:
    """Which symbols are the same. Replacing each by another keeps that."""
    first: dict[str, int] = {}
    return [first.setdefault(symbol, len(first)) for symbol in symbols]


def _runs(tokens: list[str], length: int) -> Iterator[list[str]]:
    return (tokens[start : start + length] for start in range(len(tokens) - length + 1))
