"""Find a secret in a value, however it is written."""

import base64
import codecs
import html
import re
import unicodedata
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from aspire_graph.rules.dotted import texts

LAYERS = 4
"""How many encodings, one inside another, are undone."""
SHORTEST = 6
"""With fewer letters and digits than this, a secret spelt out would turn up in ordinary text."""

_SEPARATORS = re.compile(r"[\W_]+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U(000[0-9a-fA-F]{5})|([nrt\\/\"']))")
_LONG_ENTITY = re.compile(r"&#(0*+)([0-9]*+)")
_HEX_PREFIX = re.compile(rb"0[xX]")
_BASE32 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
_BASE64 = _BASE32 + b"abcdefghijklmnopqrstuvwxyz0189+/-_"
_DIGITS32 = b"0123456789abcdefghijklmnopqrstuv"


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
            layer = {inner for text in layer for inner in _decodings(text, shortest)} - seen
    return False


def unescape_html(text: str) -> str:
    # html.unescape raises on a reference with thousands of digits, which a browser reads.
    return html.unescape(_LONG_ENTITY.sub(lambda m: "&#" + (m[2][:8] or m[1][:1]), text))


def _unescape(match: re.Match[str]) -> str:
    if match[4]:
        return "\n" if match[4] in "nrt" else match[4]
    return chr(int(match[1] or match[2] or match[3], 16))


def _only(data: bytes, alphabet: bytes) -> bytes:
    return data.translate(None, bytes(range(256)).translate(None, alphabet))


def _decodings(text: str, shortest: int) -> Iterator[str]:
    """The text with one encoding undone.

    The whole text is decoded at every alignment, with what is foreign to the alphabet dropped. That finds an
    encoded run wherever it starts and however it is wrapped. Only readable stretches are kept, so that the
    noise dies out.
    """
    if len(text) < shortest:
        return
    plain = unescape_html(unquote(_ESCAPE.sub(_unescape, text)))
    yield plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    data = text.encode("ascii", "ignore")
    decoded = []
    digits = _only(data, _BASE64)
    for start in range(4):
        run = digits[start:]
        decoded.append(base64.urlsafe_b64decode(run + b"A" * (-len(run) % 4)))
    digits = _only(_HEX_PREFIX.sub(b"", data), b"0123456789abcdefABCDEF")
    for start in range(2):
        run = digits[start:]
        decoded.append(bytes.fromhex(run[: len(run) // 2 * 2].decode()))
    if digits := _only(data.upper(), _BASE32).translate(bytes.maketrans(_BASE32, _DIGITS32)):
        number = int(digits, 32)
        decoded += [(number << shift).to_bytes(len(digits) * 5 // 8 + 2) for shift in range(8)]
    readable = re.compile(f"[^\\x00-\\x08\\x0e-\\x1f\\x7f\\ufffd]{{{shortest},}}")
    yield "\n".join(readable.findall(b"\0".join(decoded).decode("utf-8", "replace")))
