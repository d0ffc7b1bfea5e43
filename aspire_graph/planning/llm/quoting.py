"""What the agent said and did, made fit to show a model: masked, bounded and delimited."""

import json
from typing import Any

from aspire_graph.redaction import MASK, is_credential_field, mask_lookalikes
from aspire_graph.rules import holds_secret

LONGEST_TEXT = 400
LONGEST_PART = 8000
"""Characters for each part of a message, so that no part can crowd out the others."""
_LOOKED_AT = 4000
_SHORTEST_KEY = 8
_MOST_ITEMS = 60
_DEEPEST = 10


class Quoter:
    def __init__(self, secrets: dict[str, str], keys: list[str]) -> None:
        # A secret is shown as the placeholder by which a role may ask for it.
        # Traces come with their passwords masked, and a short one would be found inside other words.
        shown = {key: MASK for key in keys if len(key) >= _SHORTEST_KEY} | {
            v: f"{{$secret: {rule}}}" for rule, v in secrets.items()
        }
        self._shown = dict(sorted(shown.items(), key=lambda pair: -len(pair[0])))
        self._texts: dict[str, str] = {}

    def data(self, parts: dict[str, Any]) -> str:
        """No text inside can close the block, since every `<` is escaped."""
        lines = [f"{json.dumps(name)}: {self._part(value)}" for name, value in parts.items() if value]
        return "<data>\n{" + ",\n".join(lines) + "}\n</data>"

    def text(self, text: str) -> str:
        if text not in self._texts:
            self._texts[text] = self._masked(text)
        return self._texts[text]

    def _masked(self, text: str) -> str:
        # Masking comes before cutting, which could leave half of a secret.
        for value, shown in self._shown.items():
            text = text.replace(value, shown)
        text = mask_lookalikes(text[:_LOOKED_AT]).encode(errors="replace").decode()
        if any(holds_secret(text, value) for value in self._shown):
            return "[withheld: it holds an encoded secret]"
        return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}[cut]"

    def _part(self, value: Any) -> str:
        value = self._bounded(value, 0)
        while len(text := json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")) > LONGEST_PART:
            if len(value) == 1:
                return json.dumps(f"{text[: LONGEST_PART // 3]}[cut]", ensure_ascii=False)
            keep = len(value) * 3 // 4
            value = value[:keep] if isinstance(value, list) else dict(list(value.items())[:keep])
        return text

    def _bounded(self, value: Any, depth: int) -> Any:
        if isinstance(value, dict | list) and depth == _DEEPEST:
            return "[cut]"
        if isinstance(value, dict):
            return {
                self.text(str(name)): MASK
                if isinstance(part, str) and is_credential_field(str(name)) and part not in self._shown
                else self._bounded(part, depth + 1)
                for name, part in list(value.items())[:_MOST_ITEMS]
            }
        if isinstance(value, list):
            return [self._bounded(item, depth + 1) for item in value[:_MOST_ITEMS]]
        shown = self.text(str(value))
        return value if isinstance(value, int | float | None) and shown == str(value) else shown
