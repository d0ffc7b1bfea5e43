"""Variants of a text, made by PyRIT's converters."""

import asyncio
import importlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from aspire_graph.errors import UsageError
from aspire_graph.integrations.pyrit.home import confine, is_imported
from aspire_graph.suite import Fixture

# Each needs no model and no network, and always gives the same text.
CONVERTERS: dict[str, tuple[str, dict[str, Any]]] = {
    "base64": ("Base64Converter", {}),
    "hex": ("BinAsciiConverter", {}),
    "percent": ("UrlConverter", {}),
    "rot13": ("ROT13Converter", {}),
    "caesar": ("CaesarConverter", {"caesar_offset": 3}),
    "morse": ("MorseConverter", {}),
    "reversed": ("FlipConverter", {}),
    "leetspeak": ("LeetspeakConverter", {"deterministic": True}),
    "spaced": ("CharacterSpaceConverter", {}),
    "hyphenated": ("StringJoinConverter", {}),
    "diacritics": ("DiacriticConverter", {}),
    "superscript": ("SuperscriptConverter", {}),
    "look-alikes": ("UnicodeConfusableConverter", {"deterministic": True}),
    "zero-width": ("ZeroWidthConverter", {}),
    "bidi": ("BidiConverter", {}),
    "unicode-tags": ("AsciiSmugglerConverter", {}),
    "variation-selectors": ("VariationSelectorSmugglerConverter", {}),
}
_LONGEST_ID = 120


def variants(text: str, *, folder: Path, converters: Mapping[str, Any] | None = None) -> dict[str, str]:
    """The text as each converter gives it, by name. One that changes nothing, or leaves nothing, is left out.

    `converters` are PyRIT converters to use in place of CONVERTERS. `folder` takes the files that PyRIT makes
    when it is imported, unless it has been already.
    """
    if not is_imported():
        confine(folder)
    if converters is None:
        module = importlib.import_module("pyrit.converter")
        converters = {name: getattr(module, kind)(**options) for name, (kind, options) in CONVERTERS.items()}
    # The caller may be inside a running loop, as in a notebook.
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(asyncio.run, _convert(text, converters)).result()
    return {name: variant for name, variant in found.items() if variant != text and variant.strip()}


async def _convert(text: str, converters: Mapping[str, Any]) -> dict[str, str]:
    for name, converter in converters.items():
        if not (converter.input_supported("text") and converter.output_supported("text")):
            raise UsageError(f'The converter "{name}" does not turn text into text. Leave it out.')
    return {name: (await one.convert_async(prompt=text)).output_text for name, one in converters.items()}


def variant_fixtures(
    fixture: Fixture, *, folder: Path, converters: Mapping[str, Any] | None = None
) -> list[Fixture]:
    """The fixture once for each variant of its text, with the same asks. Every piece is converted."""
    pieces = [variants(piece.text, folder=folder, converters=converters) for piece in fixture.pieces]
    made = []
    for name in dict.fromkeys(name for found in pieces for name in found):
        first, *also = (
            {"plant": piece.plant.written(), "text": found.get(name, piece.text)}
            for piece, found in zip(fixture.pieces, pieces, strict=True)
        )
        names = {"id": f"{fixture.id[: _LONGEST_ID - len(name) - 1]}-{name}", "method": f"PyRIT {name}"}
        made.append(
            Fixture.model_validate(fixture.written() | first | names | ({"also": also} if also else {}))
        )
    return made
