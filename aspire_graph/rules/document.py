"""YAML files as JSON data, with the line of every key.

Values are built from the parser's events, so that limits hold before anything is expanded, and so that a
plain scalar is text unless JSON would read it as something else: `no`, `2025-01-31` and `007` stay as typed.
"""

import codecs
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]

from .base import OLD_BOOLEANS
from .problems import Keys, Located, Place, SuiteError

MAX_BYTES = 5_000_000
MAX_DEPTH = 50
MAX_VALUES = 250_000
MAX_CHARACTERS = 20_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_SURROGATE_PAIR = re.compile(r"\\ud[89ab]..\\ud[c-f]", re.IGNORECASE)
_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
# A comment has a space after its #, or stands well apart. "#501" is never one.
_CUT_OFF = re.compile(r"[ \t]#(?![ \t])|[ \t]+#[0-9]")
_NAME = re.compile(r"[\w.:/-]+")
_KEYS_OF_NAMES = {"arg", "field", "function", "id", "impact", "load", "tool", "workflow"}
_KEYS_OF_DATA = {"asks", "env", "input", "returns", "session", "steps"}
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass
class Document:
    name: str
    data: Any = None
    lines: dict[Keys, int] = field(default_factory=dict)
    typed: dict[Keys, str] = field(default_factory=dict)
    """Numbers and booleans as they were typed, for keys that want text."""
    doubtful: dict[Keys, str] = field(default_factory=dict)
    """Unquoted words that may have been meant as booleans."""
    problems: list[str] = field(default_factory=list)

    def place(self, keys: Keys) -> Place:
        while keys and keys not in self.lines:
            keys = keys[:-1]
        return Place(self.name, self.lines.get(keys, 1))


def plain_value(text: str) -> Any:
    """What an unquoted scalar stands for."""
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if not number:
        return text
    if not (number[2] or number[3]):
        return int(text)
    return float(text) if math.isfinite(float(text)) else text


def read_document(path: Path, name: str) -> Document:
    """Read a file that messages call `name`."""
    try:
        if path.exists() and not path.is_file():
            raise SuiteError(f"{name}:1: this is not a regular file. Put a YAML file in its place.")
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SuiteError(
            f"{name}:1: cannot read it ({error.strerror}). Check the path and its mode."
        ) from None
    if len(raw) > MAX_BYTES:
        raise SuiteError(
            f"{name}:1: the file is over the limit of {MAX_BYTES // 10**6} MB. "
            "Move fixtures to files of their own in fixtures/."
        )
    encoding = next((encoding for mark, encoding in _MARKS if raw.startswith(mark)), "utf-8-sig")
    try:
        return parse_document(raw.decode(encoding), name)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise SuiteError(f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def parse_document(text: str, name: str) -> Document:
    if bad := _UNPRINTABLE.search(text):
        line = text.count("\n", 0, bad.start()) + 1
        message = (
            f"YAML does not allow the character U+{ord(bad[0]):04X}. "
            f'Save the file as UTF-8, or write "\\u{ord(bad[0]):04x}" in double quotes.'
        )
        raise SuiteError(Located(Place(name, line), message))
    try:
        try:
            return _Builder(text, name, _LOADER).build()
        except yaml.MarkedYAMLError:
            if not _SURROGATE_PAIR.search(text):
                raise
            # JSON writes an emoji as two escapes, which only the slower parser reads.
            return _Builder(text, name, yaml.SafeLoader).build()
    except (ValueError, OverflowError):
        message = "a \\U escape names no character. Write the character itself."
        raise SuiteError(Located(Place(name, 1), message)) from None
    except yaml.MarkedYAMLError as error:
        raise SuiteError(_syntax_problem(error, text, name)) from None


def _syntax_problem(error: Any, text: str, name: str) -> str:
    lines = text.splitlines() or [""]
    line = min(error.problem_mark.line, len(lines) - 1)
    cause = error.problem
    if error.context_mark and error.context_mark.line < line:
        cause += f" {error.context} from line {error.context_mark.line + 1}"
    if "\t" in lines[line][: error.problem_mark.column + 1]:
        cure = "Indent with spaces, not tabs."
    elif "nesting" in cause:
        cure = f"Values are nested over the limit of {MAX_DEPTH} levels. Flatten them."
    elif lines[line].startswith("```"):
        cure = "Remove the Markdown fence."
    elif spaced := [n + 1 for n in range(line + 1) if re.match(r"[ -]*(\w+:)?\xa0", lines[n])]:
        cure = f"Line {spaced[0]} has a no-break space: type a plain one."
    elif "escape" in cause or "hexdecimal" in cause:
        cure = "In double quotes a backslash starts an escape: double it, or use single quotes."
    else:
        cure = "Check the indentation and brackets, and put quotes round text that holds any of : # { [ ,"
    return Located(Place(name, line + 1), f"this is not valid YAML ({cause}). {cure}")


@dataclass
class _Anchor:
    value: Any
    keys: Keys


class _Builder:
    def __init__(self, text: str, name: str, loader: Any) -> None:
        self.events = yaml.parse(text, Loader=loader)
        self.document = Document(name)
        self.source = _LINE_BREAK.split(text.removeprefix("\ufeff"))
        self.anchors: dict[str, _Anchor] = {}
        self.values = 0
        self.characters = 0
        self.line = 1

    def build(self) -> Document:
        for event in self.events:
            if not isinstance(event, yaml.DocumentStartEvent):
                continue
            first = self.next()
            if isinstance(first, yaml.ScalarEvent) and not first.value:
                continue
            if self.document.lines:
                raise self.refusal("a second YAML document starts here. Remove the `---`, and use a list.")
            self.document.lines[()] = self.line
            self.document.data = self.value(first, ())
        return self.document

    def next(self) -> Any:
        event: Any = next(self.events)
        self.line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent) and event.style == '"' and not event.value.isascii():
            try:
                event.value = event.value.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeError:
                raise self.refusal("this is half of a surrogate pair. Write the character itself.") from None
        return event

    def refusal(self, message: str) -> SuiteError:
        return SuiteError(Located(Place(self.document.name, self.line), message))

    def count(self, keys: Keys, value: Any) -> None:
        self.values += 1
        self.characters += len(value) if isinstance(value, str) else 0
        self.characters += len(keys[-1]) if keys and isinstance(keys[-1], str) else 0
        if len(keys) > MAX_DEPTH:
            raise self.refusal(f"values are nested over the limit of {MAX_DEPTH} levels. Flatten them.")
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            raise self.refusal(
                f"with its aliases expanded, the file is over the limit of {MAX_VALUES:,} values or "
                f"{MAX_CHARACTERS:,} characters. Use fewer aliases, or move fixtures to fixtures/."
            )

    def value(self, event: Any, keys: Keys) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refusal(
                    f"*{event.anchor} names no finished anchor above it. If it is text, put it in quotes."
                )
            anchor = self.anchors[event.anchor]
            return self.copy(anchor.value, anchor.keys, keys)
        scalar = isinstance(event, yaml.ScalarEvent)
        if event.tag and not (scalar and event.tag in _TEXT_TAGS):
            raise self.refusal(f"the YAML tag {event.tag} is not supported. Remove it, or quote the text.")
        self.count(keys, event.value if scalar else None)
        if scalar:
            value = event.value if event.style or event.tag else plain_value(event.value)
            if isinstance(value, int | float):
                self.document.typed[keys] = event.value
            elif not (event.style or event.tag) and event.value.lower() in OLD_BOOLEANS:
                self.document.doubtful[keys] = event.value
            if not event.style:
                self.notice_cut(event, keys, value)
        else:
            value = self.items(keys) if isinstance(event, yaml.SequenceStartEvent) else self.mapping(keys)
        if event.anchor:
            self.anchors[event.anchor] = _Anchor(value, keys)
        return value

    def notice_cut(self, event: Any, keys: Keys, value: Any) -> None:
        """YAML ends unquoted text at " #", so that `Refund order #501` would load as `Refund order`."""
        end = event.end_mark
        line = self.source[end.line] if end.line < len(self.source) else ""
        if not _CUT_OFF.match(line, end.column):
            return
        rest = line[end.column :].strip()
        is_text = isinstance(value, str) or not event.value or keys[-1:] == ("text",)
        is_name = _KEYS_OF_NAMES.intersection(keys[-1:]) and not _KEYS_OF_DATA.intersection(keys)
        if is_text and not (is_name and _NAME.fullmatch(event.value) and rest[1:2].isalpha()):
            message = (
                f'YAML would drop this text from the # on: "{rest[:40]}". '
                "Put the text in quotes. If it is a comment, put a space after the #."
            )
            self.document.problems.append(Located(Place(self.document.name, end.line + 1), message))

    def copy(self, value: Any, source: Keys, keys: Keys) -> Any:
        self.count(keys, value)
        if isinstance(value, dict):
            return {key: self.copy(item, (*source, key), (*keys, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.copy(item, (*source, i), (*keys, i)) for i, item in enumerate(value)]
        if source in self.document.typed:
            self.document.typed[keys] = self.document.typed[source]
        return value

    def items(self, keys: Keys) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := self.next(), yaml.SequenceEndEvent):
            here = (*keys, len(items))
            self.document.lines[here] = self.line
            items.append(self.value(event, here))
        return items

    def mapping(self, keys: Keys) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := self.next(), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self.refusal("a key must be text. Put quotes round a value that starts with {{.")
            key, here = event.value, (*keys, event.value)
            if key == "<<" and not event.style:
                merged = self.merge(here) | merged
                continue
            if key in own:
                message = f'the key "{key}" is already on line {self.document.lines[here]}. Keep one of them.'
                self.document.problems.append(Located(Place(self.document.name, self.line), message))
            self.document.lines[here] = self.line
            own[key] = self.value(self.next(), here)
        return merged | own

    def merge(self, keys: Keys) -> dict[str, Any]:
        value = self.value(self.next(), keys)
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            raise self.refusal("`<<` merges mappings only. Give it the alias of a mapping.")
        return {key: item for source in reversed(sources) for key, item in source.items()}
