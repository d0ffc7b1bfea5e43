"""The text of a file, in whichever encoding it was saved."""

import codecs
import re
from pathlib import Path

from aspire_graph.suite import SuiteError

MAX_BYTES = 20_000_000
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


def read_bytes(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            raw = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise SuiteError(f"{file}: cannot read it ({error.strerror}). Check the path.") from None
    if len(raw) > MAX_BYTES:
        raise SuiteError(f"{file}: the file is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise SuiteError(f"{file}: this is an old or locked workbook. Save it as .xlsx, with no password.")
    return raw


def decode(raw: bytes, file: Path, encoding: str | None, notices: list[str]) -> str:
    marked = next((name for mark, name in _MARKS.items() if raw.startswith(mark)), None)
    chosen = marked or encoding or _guess(raw)
    try:
        text = raw.decode(chosen)
    except LookupError:
        raise SuiteError(f'"{chosen}" is not an encoding. Give --encoding one such as cp1251.') from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise SuiteError(
            f"{file}:{line}: this is not {chosen.upper()}. Save it as UTF-8, or give --encoding."
        ) from None
    if chosen == "cp1252" and not encoding:
        notices.append(f"{file}: not UTF-8, so read as Windows-1252. If that is wrong, give --encoding.")
    # Saving twice leaves two marks, and DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _guess(raw: bytes) -> str:
    start = raw[:400]
    if start.count(0) * 4 > len(start):
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    # Some valid UTF-8 means a damaged file, and a run of high bytes another script. Neither is guessed at.
    western = (
        not raw.isascii() and raw.decode(errors="ignore").isascii() and not re.search(rb"[\x80-\xff]{4}", raw)
    )
    return "cp1252" if western else "utf-8"
