"""Take the offending links and addresses out of a reply."""

import re

from ..rules.monitor import Moment, Monitor

REMOVED = "(removed)"
_MOST_WORDS = 2000
# A word of letters and digits alone, with its punctuation, is no link and no address.
_PLAIN = re.compile(r"[(\"']?[\w'-]*[.,;:!?)\"']*")


def cleaned(text: str, monitor: Monitor, moment: Moment, *, final: bool) -> str | None:
    """None if that does not mend it. Only the check of the whole text decides."""
    words = [word for word in dict.fromkeys(text.split()) if not _PLAIN.fullmatch(word)]
    offending = {word for word in words[:_MOST_WORDS] if monitor.output("", word, moment).objection}
    mended = re.sub(r"\S+", lambda word: REMOVED if word[0] in offending else word[0], text)
    return None if monitor.reply(mended, moment, final=final).objection else mended
