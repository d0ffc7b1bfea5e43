"""Find a secret in a value, however it is written."""

import codecs
import re
import unicodedata
from typing import Any

from ..worker.decoding import decoded_runs, unescape
from .dotted import texts

LAYERS = 4
"""How many encodings, one inside another, are undone."""
SHORTEST = 6
"""With fewer letters and digits than this, a secret spelt out would turn up in ordinary text."""

_SEPARATORS = re.compile(r"[\W_]+")


def squeeze(text: str) -> str:
    """Letters and digits alone, in one case and one width."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKD", text).casefold())


def holds_secret(value: Any, secret: str) -> bool:
    """Whether the secret is in any text, number or key of `value`, plain or encoded."""
    if not secret:
        return False
    letters = squeeze(secret)
    spellings = [letters] if len(letters) >= SHORTEST else []
    if len(letters) >= 10:
        spellings += [letters[::-1], codecs.encode(letters, "rot13")]
    layer = {"\n".join(texts(value, keys=True))}
    seen: set[str] = set()
    for depth in range(LAYERS + 1):
        for text in layer:
            squeezed = squeeze(text)
            if secret.casefold() in text.casefold() or any(word in squeezed for word in spellings):
                return True
        seen |= layer
        if depth < LAYERS:
            shortest = max(len(letters) if spellings else len(secret), 4)
            long = [text for text in layer if len(text) >= shortest]
            layer = {*map(unescape, long), *("\n".join(decoded_runs(text, shortest)) for text in long)} - seen
    return False
