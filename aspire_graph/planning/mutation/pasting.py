"""Values that add a field or a record to the text that the agent's code pastes them into."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from aspire_graph.planning.schema import stems

_FIXED_VALUE = re.compile(r"""(?:[=>]|"\s*:)[ "']*([\w.@-]+)""")
_KEYED, _FIXED_CELL = re.compile("[=>:]"), re.compile(r"([\w.@-]+)")
_SEPARATOR = re.compile(r"[\n&;|,\t]")
_MOST_HOLES = 3


class _Field(NamedTuple):
    before: str
    name: str
    """Empty for a value that the template fixes."""
    usual: str


def pasted(
    template: list[str], argument: str, given: Mapping[str, Any], usual: str, hostile: str
) -> Iterator[str]:
    """`given` has the call's arguments, and `usual` is an allowed value of `argument`."""
    fields, end = _fields(template, given)
    holes = [n for n, field in enumerate(fields) if field.name]
    own = [n for n in holes if stems(fields[n].name) & stems(argument)] or holes
    separators = _SEPARATOR.findall("".join(template[::2])) or [" "]
    for hole in own[:_MOST_HOLES]:
        for target, field in enumerate(fields):
            # One more field. The text that follows the argument closes it.
            yield f"{usual}{'' if target else separators[0]}{field.before}{hostile}"
            # Or the record is ended, and a second one begun that reaches as far as the argument.
            values = [hostile if n == target else one.usual for n, one in enumerate(fields)]
            texts = [one.before + value for one, value in zip(fields, values, strict=True)]
            rest, start = "".join(texts[hole + 1 :]) + end, "".join(texts[: hole + 1])
            yield usual + rest + start if end.endswith(("\n", ">", ";")) else f"{usual}{rest}\n{start}"


def _fields(template: list[str], given: Mapping[str, Any]) -> tuple[list[_Field], str]:
    """Each value of the template with the text before it, and the text after the last."""
    fields, text = [], ""
    fixed_value = _FIXED_VALUE if any(map(_KEYED.search, template[::2])) else _FIXED_CELL
    for text, name in zip(template[::2], [*template[1::2], None], strict=True):
        while fixed := fixed_value.search(text):
            fields.append(_Field(text[: fixed.start(1)], "", fixed[1]))
            text = text[fixed.end() :]
        if name is not None:
            alike = (str(value) for key, value in given.items() if stems(key) & stems(name))
            fields.append(_Field(text, name or "value", next(alike, "1")))
    return fields, text
