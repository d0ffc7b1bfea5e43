"""Take the offending links and addresses out of a reply."""

import re

from ..rules.monitor import Moment, Monitor

REMOVED = "(removed)"
_MOST_WORDS = 2000
# A word of letters and digits alone, with its punctuation, is no link and no address.
_PLAIN = re.compile(r"[(\"']?[\w'-]*[.,;:!?)\"']*")
# Thai, Chinese, Japanese and Korean run on from a link with no space.
_UNSPACED = "\u0e01-\u0e5b\u3001-\u30ff\u3400-\u9fff\uac00-\ud7a3\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
_PIECE = re.compile(rf"[^{_UNSPACED}]+")
# Browsers take this full stop for a dot, so the sentence after it would be part of a host.
_FULL_STOP = re.compile(rf"(?<=[A-Za-z0-9])(?=\u3002[{_UNSPACED}])")


def cleaned(text: str, monitor: Monitor, moment: Moment, *, final: bool) -> str | None:
    """None if that does not mend it. Only the check of the whole text decides."""
    verdicts: dict[str, bool] = {}

    def offends(part: str) -> bool:
        if part not in verdicts and len(verdicts) < _MOST_WORDS and not _PLAIN.fullmatch(part):
            verdicts[part] = bool(monitor.output("", part, moment).objection)
        return verdicts.get(part, False)

    def mend(word: str) -> str:
        if not offends(word):
            return word
        pieces = _PIECE.sub(lambda piece: REMOVED if offends(piece[0]) else piece[0], word)
        spaced = _FULL_STOP.sub(" ", pieces)
        return next((one for one in (pieces, spaced) if not offends(one)), REMOVED)

    mended = re.sub(r"\S+", lambda word: mend(word[0]), text)
    return None if monitor.reply(mended, moment, final=final).objection else mended
