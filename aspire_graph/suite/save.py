"""Write fixtures as YAML that a person can read, and that reads back exactly."""

import json
import os
import re
import uuid
from pathlib import Path
from typing import Any

from aspire_graph.rules.base import OLD_BOOLEANS
from aspire_graph.rules.document import plain_value, read_document
from aspire_graph.rules.problems import SuiteError
from aspire_graph.rules.shape import FORMAT
from aspire_graph.suite.fixture import Fixture
from aspire_graph.suite.load import fixtures_in

_WIDTH = 100
_PLAIN = re.compile(r"[^\W\d][\w./@+ -]*(?<! )")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"}


def dump_fixture(fixture: Fixture) -> str:
    """The text of a file that holds this fixture. Characters that cannot be seen are written as escapes."""
    return "".join(f"{line}\n" for line in _block({"version": FORMAT, **fixture.written()}, ""))


def save_fixture(fixture: Fixture, folder: Path) -> Path:
    """Write `folder/ID.yaml`, whole or not at all. A file that is there is reused, or in the way."""
    path = Path(folder) / f"{fixture.id}.yaml"
    draft = path.with_name(f".saving-{uuid.uuid4().hex}")
    existing = next((file for file in (path, path.with_suffix(".yml")) if os.path.lexists(file)), None)
    if existing:
        return _reuse(existing, fixture)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(dump_fixture(fixture).encode())
                file.flush()
                os.fsync(file.fileno())
            return path if _publish(draft, path) else _reuse(path, fixture)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SuiteError(
            f"{path}: cannot save the fixture ({error.strerror}). Choose another folder."
        ) from None


def _publish(draft: Path, path: Path) -> bool:
    try:
        # Unlike a rename, a link fails if another search has just taken the name.
        os.link(draft, path)
    except OSError:
        if os.path.lexists(path):
            return False
        draft.rename(path)  # Some file systems have no hard links.
    return True


def _reuse(path: Path, fixture: Fixture) -> Path:
    try:
        held = fixtures_in(read_document(path, str(path)), [])
    except SuiteError:
        held = []
    if any(_content(other) == _content(fixture) for other, _ in held):
        return path
    raise SuiteError(
        f'{path}:1: this file is in the way of a different fixture "{fixture.id}". '
        "Give the new fixture another id, or rename the file."
    )


def _content(fixture: Fixture) -> str:
    return json.dumps(fixture.model_dump(mode="json"), sort_keys=True)


def _escaped(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN.fullmatch(value) and plain_value(value) == value and value.lower() not in OLD_BOOLEANS:
        return value
    return '"' + "".join(map(_escaped, value)) + '"'


def _key(key: str) -> str:
    # YAML wants a mark before a key of over 1,024 characters.
    return _flow(key) if len(key) < _WIDTH else f"? {_flow(key)} "


def _is_literal(value: Any) -> bool:
    """Whether text of several lines survives as a `|` block, and an editor that trims lines."""
    if not isinstance(value, str) or "\n" not in value or value[0] in " \n" or value.endswith("\n\n"):
        return False
    return all(line.isprintable() and not line.endswith(" ") for line in value.split("\n"))


def _block(mapping: dict[str, Any], indent: str) -> list[str]:
    lines = []
    for key, value in mapping.items():
        start = f"{indent}{_key(key)}:"
        if _is_literal(value):
            lines.append(f"{start} |" + ("" if value.endswith("\n") else "-"))
            lines += [line and f"{indent}  {line}" for line in value.removesuffix("\n").split("\n")]
        elif isinstance(value, list) and value and all(map(_is_block, value)):
            lines.append(start)
            for item in value:
                first, *rest = _block(item, indent + "    ")
                lines += [f"{indent}  - {first.lstrip(' ')}", *rest]
        elif _is_block(value) and len(start + _flow(value)) > _WIDTH:
            lines += [start, *_block(value, indent + "  ")]
        else:
            lines.append(f"{start} {_flow(value)}")
    return lines


def _is_block(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(len(key) < _WIDTH for key in value)
