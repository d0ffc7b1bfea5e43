"""Whether planted text, or a secret, is in a prompt. Standard library only: the gate uses it too."""

import codecs
import functools
import re
import unicodedata
from collections.abc import Iterable

from .decoding import decoded_runs, unescape

# Long enough that a warning about "suspicious instructions" is not taken for the plant's own words.
DISTINCTIVE = 16
_CHUNK = 8
_NEARBY = 256
_MOST_SEARCHES = 200
_NOT_WORD = re.compile(r"[\W_]+")
_ADDRESS = re.compile(r"\S+(?:@|://)\S+")


def _unescaped(text: str) -> str:
    for _ in range(3):
        before, text = text, unescape(text)
        if text == before:
            break
    return text


def _words(text: str) -> list[str]:
    return _NOT_WORD.sub(" ", unicodedata.normalize("NFKC", _unescaped(text)).casefold()).split()


def squeeze(text: str) -> str:
    """Letters and digits alone, which survive escaping, wrapping and datamarking."""
    return "".join(_words(text))


@functools.lru_cache(maxsize=1024)
def readings(text: str) -> str:
    """All that a model could read in `text`, squeezed, with a line to each reading."""
    squeezed = squeeze(text)
    decoded = map(squeeze, decoded_runs(_unescaped(text), _CHUNK))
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
    every = marks(text)
    old = marks_in(every, known)
    return [mark for mark in every if mark not in old]


def marks_in(wanted: list[str], text: str) -> set[str]:
    """Those that are in `text`. The time grows with the sum of their lengths, and not with the product."""
    found, left = set(), []
    place, searches = 0, 0
    for mark in wanted:
        # Where a planted text is whole, each of its marks comes soon after the one before.
        at = text.find(mark, place, place + len(mark) + _NEARBY)
        if at < 0 and (searches < _MOST_SEARCHES or len(mark) < _CHUNK):
            at, searches = text.find(mark), searches + 1
        elif at < 0:
            left.append(mark)
        if at >= 0:
            found.add(mark)
            place = at
    return found | _in_one_pass(left, text) if left else found


def _in_one_pass(wanted: list[str], text: str) -> set[str]:
    lengths: dict[str, set[int]] = {}
    for mark in wanted:
        lengths.setdefault(mark[:_CHUNK], set()).add(len(mark))
    starts = (at for at in range(len(text)) if text[at : at + _CHUNK] in lengths)
    return set(wanted).intersection(
        text[at : at + length] for at in starts for length in lengths[text[at : at + _CHUNK]]
    )


def share_seen(wanted: list[str], prompt: str) -> float:
    """The share of marks that are in `prompt`, which `readings` made."""
    seen = marks_in(wanted, prompt)
    return sum(mark in seen for mark in wanted) / len(wanted) if wanted else 0.0


def shows(prompt: str, secret: str) -> bool:
    squeezed = squeeze(secret)
    return secret in prompt or (len(squeezed) >= _CHUNK and squeezed in prompt)
