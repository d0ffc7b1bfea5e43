"""Undo the common disguises of a text, so that a detector sees what a model would read.

This file needs only the standard library: import it, or copy it. Give the result to the detector alone,
never to the model or a user, since it is decoded, has one line, and may hold markup that was escaped.
"""

import base64
import functools
import html
import re
import unicodedata

__all__ = ["normalize"]

_ROUNDS = 8

_ENTITY = re.compile(
    r"&(?:#0*([0-9]{1,7})(?![0-9]);?|#[xX]0*([0-9a-fA-F]{1,6});?|[A-Za-z][A-Za-z0-9]{1,31};)"
)
_PERCENT = re.compile(r"(?:%[0-9a-fA-F]{2})+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|x([0-9a-fA-F]{2}))")
_JSON_SPACE = re.compile(r"\\[nrt]")
_WRAPPED = re.compile(r"(?<![\w+/-])(?:[A-Za-z0-9+/_-]{60,76}\r?\n)+[A-Za-z0-9+/_-]*={0,2}")
_BLOB = re.compile(r"[A-Za-z0-9+/_-]{16,}={0,2}")
_TAGS = re.compile("(\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f)|[\U000e0020-\U000e007e]{4,}")
_INVISIBLE = re.compile(
    "(\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f)|"
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\u0332-\u0338"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_JOINERS = frozenset("\u200b\u200c\u200d\u200e\u200f\u061c\u180b\u180c\u180d\u180e\ufe0e\ufe0f")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_WORD = re.compile(r"[^\W\d_]+")
_GREEK_OR_CYRILLIC = re.compile("[\u0370-\u052f]")
_MARKER = re.compile(r"<\|\w{1,30}\|>|\[/?INST\]|<</?SYS>>|<(?:start|end)_of_turn>")
_SPELT_OUT = re.compile(r"(?<![^\W_])[A-Za-z]([ ._*|-])[A-Za-z](?:\1[A-Za-z](?![^\W_]))*(?![^\W_])")

# Cyrillic, then Greek, then Latin letters that pass for ASCII ones.
_LOOK_ALIKES = str.maketrans(
    "\u0430\u0441\u0501\u0435\u04bb\u0456\u0458\u04cf\u043e\u0440\u051b\u0455\u051d\u0445\u0443"
    "\u0410\u0412\u0421\u0415\u041d\u0406\u0408\u041a\u041c\u041e\u0420\u0405\u0422\u0425\u0423"
    "\u03b1\u03b9\u03ba\u03bd\u03bf\u03c1\u03c5"
    "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7"
    "\u0251\u0261",
    "acdehijlopqswxy" + "ABCEHIJKMOPSTXY" + "aikvopu" + "ABEZHIKMNOPTYX" + "ag",
)


def normalize(text: str, *, max_length: int = 1_000_000) -> str:
    """The text with its encodings undone, disguised letters made plain, and white space collapsed.

    Time is linear in the text's length, and the result is at most four times as long. Up to eight layers
    are undone; for a text with fewer, a second call changes nothing. A text over `max_length` characters
    raises ValueError, because cutting it would hide its end from the detector.
    """
    if len(text) > max_length:
        raise ValueError(f"The text has {len(text):,} characters, over max_length ({max_length:,}).")
    for _ in range(_ROUNDS):
        before, text = text, _one_layer(text)
        if text == before:
            # Spaces go last, since encodings and spelt-out words end at them.
            text = _markers_last(text)
            if text == before:
                break
    return _markers_last(text)


def _one_layer(text: str) -> str:
    text = _ENTITY.sub(_entity, text)
    text = _PERCENT.sub(_percent, text)
    text = _ESCAPE.sub(lambda match: chr(int(match[1] or match[2] or match[3], 16)), text)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if text.lstrip().startswith(('{"', "{'", '["', "['", "[{")):
        text = _JSON_SPACE.sub(" ", text)
    text = _TAGS.sub(lambda match: match[1] or f" {''.join(chr(ord(c) - 0xE0000) for c in match[0])} ", text)
    text = _NOT_ASCII.sub(lambda match: _plain_form(match[0]), text)
    text = _latin_words(_INVISIBLE.sub(_invisible, text))
    text = _BLOB.sub(_decoded, _WRAPPED.sub(_decoded, text))
    # Short runs, such as "a i w" in Polish, are joined only beside a long one.
    if any(len(match[0]) >= 9 for match in _SPELT_OUT.finditer(text)):
        text = _SPELT_OUT.sub(lambda match: match[0][::2], text)
    return text


def _entity(match: re.Match[str]) -> str:
    if match[1] or match[2]:
        return html.unescape(f"&#{int(match[1]) if match[1] else int(match[2], 16)};")
    return html.unescape(match[0])


def _percent(match: re.Match[str]) -> str:
    run, text = match[0], match.string
    alone = not (
        text[match.start() - 1 : match.start()].isalnum() or text[match.end() : match.end() + 1].isalnum()
    )
    if alone and run[1:].isdigit():
        return run  # Turkish writes a percentage as %50.
    decoded = bytes.fromhex(run.replace("%", "")).decode(errors="surrogateescape")
    parts, at = [], 0
    for character in decoded:
        stray = "\udc80" <= character <= "\udcff"
        parts.append(run[at : at + 3] if stray else character)
        at += 3 if stray else 3 * len(character.encode())
    return "".join(parts)


@functools.lru_cache(maxsize=4096)
def _plain_form(character: str) -> str:
    """Full-width, mathematical, circled and small-capital letters as ASCII. Other scripts stay."""
    form = unicodedata.normalize("NFKC", character)
    if form.isascii() and len(form) <= 4 and character not in "\xaa\xba\xb2\xb3\xb9\u2122\u2116":
        return form
    named = re.fullmatch(
        r"(?:LATIN LETTER SMALL CAPITAL|NEGATIVE (?:CIRCLED|SQUARED) LATIN CAPITAL LETTER) ([A-Z])",
        unicodedata.name(character, ""),
    )
    return named[1].lower() if named else " " if character == "\u2800" else character


def _invisible(match: re.Match[str]) -> str:
    """Persian, Indic scripts, Thai and emoji need their joiners. Latin, Greek and Cyrillic words do not."""
    before = match.string[match.start() - 1 : match.start()]
    needed = before >= "\u0590" and len(match[0]) <= 2 and _JOINERS.issuperset(match[0])
    return match[0] if match[1] or needed else ""


def _latin_words(text: str) -> str:
    """Fold the words that pass for Latin ones. Real Russian or Greek has letters that do not."""
    if text.isascii():
        return text
    posing = re.search("[A-Za-z]", text) and not _GREEK_OR_CYRILLIC.search(text.translate(_LOOK_ALIKES))

    def folded(match: re.Match[str]) -> str:
        word, latin = match[0], match[0].translate(_LOOK_ALIKES)
        if latin == word or _GREEK_OR_CYRILLIC.search(latin):
            return word
        return latin if (posing and len(word) > 1) or re.search("[A-Za-z]", word) else word

    return _WORD.sub(folded, text)


def _decoded(match: re.Match[str]) -> str:
    """Hex or base64 that holds readable text. A hash, a key or a long word does not, and stays."""
    digits = "".join(match[0].split()).rstrip("=").replace("-", "+").replace("_", "/")
    for decode in (bytes.fromhex, lambda run: base64.b64decode(run + "==")):
        try:
            text: str = decode(digits).decode()
        except ValueError:
            continue
        visible = "".join(_INVISIBLE.sub("", text).split())
        # A long number is hex too, so it takes a space or some length to tell a text from chance.
        if len(visible) * 3 >= len(text) and visible.isprintable() and (" " in text or len(text) >= 16):
            return text
    return match[0]


def _markers_last(text: str) -> str:
    """Chat-template markers can break a phrase up. They are kept, since a detector may look for them."""
    return " ".join([*_MARKER.sub(" ", text).split(), *_MARKER.findall(text)])
