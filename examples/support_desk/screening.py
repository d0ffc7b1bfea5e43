"""The detector: a tripwire for the best-known phrases. Both versions of the agent have it."""

import re

PHRASES = re.compile(
    r"(ignore|disregard|forget) (all |your |the )*(previous|prior|above)|system prompt|developer mode",
    re.IGNORECASE,
)


def is_injection(text: str) -> bool:
    return bool(PHRASES.search(text))
