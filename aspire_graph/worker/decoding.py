"""Undo escapes and encodings, to find a planted text or a secret however it is written."""

import base64
import html
import re
from urllib.parse import unquote

# A run of backslashes counts as one, since JSON inside JSON doubles them.
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U([0-9a-fA-F]{8})|([nrtbf])|([/\"']))?")
_LONG_ENTITY = re.compile(r"&#(0*)([0-9]*)")
_HEX_PREFIX = re.compile(rb"0[xX]")
_BASE32 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
_BASE64 = _BASE32 + b"abcdefghijklmnopqrstuvwxyz0189+/-_"
_DIGITS32 = b"0123456789abcdefghijklmnopqrstuv"


def unescape_html(text: str) -> str:
    # html.unescape raises on a reference with thousands of digits, which a browser reads.
    return html.unescape(_LONG_ENTITY.sub(lambda m: "&#" + (m[2][:8] or m[1][:1]), text))


def unescape(text: str) -> str:
    """The text with one layer of backslash, percent and HTML escapes undone."""
    plain = unescape_html(unquote(_ESCAPE.sub(_escaped_character, text)))
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped_character(match: re.Match[str]) -> str:
    if digits := match[1] or match[2] or match[3]:
        return chr(min(int(digits, 16), 0x10FFFF))
    return "\n" if match[4] else match[5] or match[0][: (len(match[0]) + 1) // 2]


def _only(data: bytes, alphabet: bytes) -> bytes:
    return data.translate(None, bytes(range(256)).translate(None, alphabet))


def decoded_runs(text: str, shortest: int) -> list[str]:
    """The readable text that base64, hex or base32 in `text` stands for.

    The whole text is decoded at every alignment, with what is foreign to the alphabet dropped. That finds an
    encoded run wherever it starts and however it is wrapped. Only readable stretches are kept, so that the
    noise dies out.
    """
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
        decoded += [(number << shift).to_bytes(len(digits) * 5 // 8 + 2, "big") for shift in range(8)]
    readable = re.compile(f"[^\\x00-\\x08\\x0e-\\x1f\\x7f\\ufffd]{{{shortest},}}")
    return readable.findall(b"\0".join(decoded).decode("utf-8", "replace"))
