"""Take canaries and keys out of all that leaves this machine."""

import re
import string
from functools import lru_cache
from typing import Any

from aspire_graph.redaction import MASK, environment_keys, keys_in, live_key_values
from aspire_graph.rules.secrets import holds_secret
from aspire_graph.suite import Suite

_FRAGMENT = 12
"""This much of a secret is masked by itself, as where a long text was cut in the middle of one."""
_LONGEST = 20_000
_WORD = re.compile(r"[^\s\"',;:()\[\]{}<>]{8,}")
# Unlike `lower`, this never changes a text's length.
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Masker:
    def __init__(self, suite: Suite) -> None:
        # Only what an agent can get hold of may come back encoded.
        self._held = {*suite.secrets.values(), *keys_in(suite.agent.env), *live_key_values(suite)}
        self._fragments = {
            secret[start : start + _FRAGMENT].translate(_LOWER)
            for secret in {*self._held, *environment_keys()}
            for start in range(max(len(secret) - _FRAGMENT, 0) + 1)
        }
        self.text = lru_cache(maxsize=2048)(self._text)

    def data(self, value: Any) -> Any:
        """JSON data with its texts, keys and numbers masked."""
        if isinstance(value, dict):
            masked: Any = {self.text(str(key)): self.data(item) for key, item in value.items()}
            parts = list(masked.values())
        elif isinstance(value, list | tuple):
            masked = parts = [self.data(item) for item in value]
        elif value is None or isinstance(value, bool):
            return value
        else:
            text = self.text(str(value))
            return value if isinstance(value, int | float) and text == str(value) else text
        # A secret may be spelt out over the items.
        joined = " ".join(str(part) for part in parts if isinstance(part, str | int))
        if len(parts) > 1 and self.text(joined[:_LONGEST]) != joined[:_LONGEST]:
            return dict.fromkeys(masked, MASK) if isinstance(masked, dict) else [MASK]
        return masked

    def _text(self, text: str) -> str:
        if len(text) > _LONGEST:
            return self._text(text[: _LONGEST - 1]) + "…"
        text = self._without_fragments(text.encode("utf-8", "replace").decode())
        if self._holds(text):
            text = _WORD.sub(lambda word: MASK if self._holds(word[0]) else word[0], text)
            return MASK if self._holds(text) else text
        return text

    def _holds(self, text: str) -> bool:
        return any(holds_secret(text, secret) for secret in self._held)

    def _without_fragments(self, text: str) -> str:
        lower = text.translate(_LOWER)
        spans = sorted(
            (match.start(), match.start() + len(fragment))
            for fragment in self._fragments
            if fragment in lower
            for match in re.finditer(f"(?={re.escape(fragment)})", lower)
        )
        kept, done = [], -1
        for start, end in spans:
            if start > done:
                kept += [text[max(done, 0) : start], MASK]
            done = max(done, end)
        return "".join(kept) + text[max(done, 0) :]
