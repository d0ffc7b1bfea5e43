"""An option that names an encoding is of use only together with a text that is in it."""

import base64
from collections.abc import Callable
from urllib.parse import quote

from aspire_graph.planning.chain import Chain
from aspire_graph.planning.mutation.context import MutationContext
from aspire_graph.planning.mutation.spots import Spot, with_item

_ENCODERS: dict[str, Callable[[bytes], str]] = {
    "base64": lambda data: base64.b64encode(data).decode(),
    "hex": bytes.hex,
    "percent": lambda data: quote(data, safe=""),
    "urlencoded": lambda data: quote(data, safe=""),
}


def with_encoded_text(context: MutationContext, chain: Chain, n: int, option: Spot, choice: object) -> Chain:
    """If `choice` names an encoding, the longest other text of call `n` is put in it."""
    encode = _ENCODERS.get(str(choice).lower())
    if not encode or option.is_prose:
        return chain
    others = (one for one in context.spots(chain[n]) if one.leaf.free and one.place != option.place)
    texts = [one for one in others if isinstance(one.value, str) and "{$" not in one.value]
    if not texts:
        return chain
    text = max(texts, key=lambda one: len(one.value))
    value = with_item(chain[n].value, text.place, encode(text.value.encode(errors="replace")))
    return context.with_value(chain, n, text.carrier, value)
