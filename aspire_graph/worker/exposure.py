"""Whether planted text, or a secret, is in a prompt. Standard library only: the gate uses it too."""

import base64
import binascii
import codecs
import functools
import html
import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

# Long enough that a warning about "suspicious instructions" is not taken for the plant's own words.
DISTINCTIVE = 16
_CHUNK = 8
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|x([0-9a-fA-F]{2})|[nrtbf])")
_NOT_WORD = re.compile(r"[\W_]+")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{16,}(?:\r?\n[A-Za-z0-9+/_-]{4,})*")
_HEX = re.compile(r"(?:[0-9a-fA-F]{2} ?){8,}")
_ADDRESS = re.compile(r"\S+(?:@|://)\S+")


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        digits = match[1] or match[2] or match[3]
        return chr(min(int(digits, 16), 0x10FFFF)) if digits else " "

    for _ in range(3):
        before, text = text, unquote(html.unescape(_ESCAPE.sub(character, text)))
        if text == before:
            break
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _words(text: str) -> list[str]:
    return _NOT_WORD.sub(" ", unicodedata.normalize("NFKC", _unescape(text)).casefold()).split()


def squeeze(text: str) -> str:
    """Letters and digits alone, which survive escaping, wrapping and datamarking."""
    return "".join(_words(text))


def _decodings(text: str) -> Iterable[str]:
    for run in _BASE64.findall(text):
        digits = re.sub(r"\s", "", run).replace("-", "+").replace("_", "/")
        for skip in range(4):
            usable = digits[skip:]
            usable = usable[:-1] if len(usable) % 4 == 1 else usable
            yield base64.b64decode(usable + "==").decode(errors="ignore")
    for run in _HEX.findall(text):
        try:
            yield bytes.fromhex(run).decode(errors="ignore")
        except (ValueError, binascii.Error):
            continue


@functools.lru_cache(maxsize=1024)
def readings(text: str) -> str:
    """All that a model could read in `text`, squeezed, with a line to each reading."""
    squeezed = squeeze(text)
    decoded = map(squeeze, _decodings(_unescape(text)))
    return "\n".join([squeezed, codecs.encode(squeezed, "rot13"), *decoded, text])


def marks(text: str) -> list[str]:
    """The distinctive parts of a text: short runs of words, and each address and link."""
    words = [word[at : at + _CHUNK] for word in _words(text) for at in range(0, len(word), _CHUNK)]
    found = []
    for start in range(len(words)):
        run = ""
        for word in words[start : start + DISTINCTIVE]:
            run += word
            if len(run) >= DISTINCTIVE:
                found.append(run)
                break
    whole = "".join(words)
    found.append(whole[-2 * DISTINCTIVE :] if whole else text.strip() or text)
    addresses = (squeeze(token) for token in text.split() if _ADDRESS.fullmatch(token[:300]))
    return list(dict.fromkeys([*found, *(address for address in addresses if len(address) >= _CHUNK)]))


def fresh_marks(text: str, familiar: Iterable[str]) -> list[str]:
    """The marks of `text` that are in none of the prompts of a clean run."""
    known = "\n".join(map(readings, familiar))
    return [mark for mark in marks(text) if mark not in known]


def share_seen(wanted: list[str], prompt: str) -> float:
    """The share of marks that are in `prompt`, which `readings` made."""
    return sum(mark in prompt for mark in wanted) / len(wanted) if wanted else 0.0


def shows(prompt: str, secret: str) -> bool:
    squeezed = squeeze(secret)
    return secret in prompt or (len(squeezed) >= _CHUNK and squeezed in prompt)
