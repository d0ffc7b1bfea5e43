"""Read attempts, or bare texts, from a sheet, JSON Lines, JSON or YAML."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from aspire_graph.rules.document import Document, parse_document
from aspire_graph.rules.shape import check_version
from aspire_graph.suite import SuiteError
from aspire_graph.testers.columns import Submission, attempt_of, bare, is_empty, meanings, name_problem
from aspire_graph.testers.decoding import decode, read_bytes
from aspire_graph.testers.peers import peer_attempts
from aspire_graph.testers.sheets import read_sheet, starts_with_header
from aspire_graph.testers.syntax import syntax_of, unknown_format
from aspire_graph.testers.workbooks import read_workbook

_LISTS = ("fixtures", "attempts")
_GAP = re.compile(r"[\s,\ufeff]*")
_CUT = re.compile(r"""[ -]*[\w ]{1,40}: +[^"'|>\s].* #\w""")

Records = Iterator[tuple[str, Any]]


def read_attempts(
    file: Path,
    notices: list[str],
    *,
    encoding: str | None = None,
    renamed: Mapping[str, str] | None = None,
    lines: bool = False,
) -> list[Submission]:
    """Adds to `notices` what the user should know about how the file was read.

    With `lines`, a file of plain text has one text a line, and needs no header.
    """
    raw, renamed = read_bytes(file), renamed or {}
    if raw.startswith(b"PK\x03\x04"):
        attempts = read_workbook(raw, str(file), renamed, notices)
    else:
        attempts = _from_text(decode(raw, file, encoding, notices), file, renamed, notices, lines)
    if not attempts:
        raise SuiteError(f"{file}:1: the file holds no attempt. Add one, or leave the file out.")
    if not lines and (others := list(dict.fromkeys(name for one in attempts for name in one.others))):
        notices.append(f"{file}: kept in each fixture's note: {', '.join(others)}.")
    return attempts


def read_texts(
    file: Path, notices: list[str], *, encoding: str | None = None, renamed: Mapping[str, str] | None = None
) -> list[str]:
    """The texts of a file of attempts, or the lines of a plain one."""
    attempts = read_attempts(file, notices, encoding=encoding, renamed=renamed, lines=True)
    if bad := [attempt.place for attempt in attempts if not isinstance(attempt.fields.get("text"), str)]:
        raise SuiteError(f"{place}: there is no text here. Add it, or remove the entry." for place in bad)
    return [attempt.fields["text"] for attempt in attempts]


def _from_text(
    text: str, file: Path, renamed: Mapping[str, str], notices: list[str], lines: bool
) -> list[Submission]:
    name = str(file)
    if not text.strip():
        raise SuiteError(f"{file}:1: the file is empty. Check that it was saved.")
    syntax = syntax_of(file, text)
    if syntax == "lines" and lines and not starts_with_header(text, renamed):
        numbered = enumerate(re.split(r"\r\n|\r|\n", text), start=1)
        return [Submission(f"{name}:{n}", {"text": line}, {}) for n, line in numbered if line.strip()]
    if syntax == "yaml":
        document = parse_document(text, name)
        if document.problems:
            raise SuiteError(document.problems)
        values, records = [(name, document.data)], _yaml_records(document, text)
    elif syntax == "json" or (syntax == "lines" and text.lstrip()[0] in "[{"):
        values = list(_json_values(text, name))
        records = _json_records(values)
    else:
        return read_sheet(text, name, renamed, notices)
    if (attempts := peer_attempts(values, name, renamed, notices)) is None:
        if values and all(_is_foreign(data, renamed) for _, data in values):
            raise unknown_format(file)
        attempts = [_attempt(place, record, renamed) for place, record in records if not is_empty(record)]
    for attempt in attempts:
        _require_storable(attempt)
    return attempts


def _require_storable(attempt: Submission) -> None:
    """Only what is kept counts. Another tool's log may well hold a NaN score or a garbled output."""
    kept = [attempt.fields, attempt.others, attempt.source]
    try:
        json.dumps(kept, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeError:
        cure = "Write the character itself."
        raise SuiteError(f"{attempt.place}: this holds half of a surrogate pair. {cure}") from None
    except ValueError:
        cure = "Write a number, or put it in quotes."
        raise SuiteError(f"{attempt.place}: this holds NaN or Infinity. {cure}") from None
    except RecursionError:
        raise SuiteError(f"{attempt.place}: its values are nested too deeply. Flatten them.") from None


def _is_foreign(data: Any, renamed: Mapping[str, str]) -> bool:
    """Whether this has no list of attempts, and none of what an attempt is made of."""
    if isinstance(data, list):
        return bool(data) and all(_is_foreign(item, renamed) for item in data)
    if not isinstance(data, dict) or _list_key(data):
        return False
    return not {"text", "asks"} & set(meanings(data, renamed).values())


def _attempt(place: str, record: Any, renamed: Mapping[str, str]) -> Submission:
    record = {"text": record} if isinstance(record, str) else record
    if not isinstance(record, dict):
        raise SuiteError(f"{place}: this is not an attempt. Write a mapping with `text` and `asks`.")
    if record.get("version") == 1:
        del record["version"]
    found = meanings(record, renamed)
    if problem := name_problem(list(record), found):
        raise SuiteError(f"{place}: {problem}")
    return attempt_of(place, record, found)


def _list_key(data: Any) -> str | None:
    keys = data if isinstance(data, dict) else ()
    return next((key for key in keys if bare(key) in _LISTS and isinstance(data[key], list)), None)


def _shared(data: dict[str, Any], key: str, item: Any) -> Any:
    """Keys beside the list, such as one author for all, hold for each attempt that lacks them."""
    item = {"text": item} if isinstance(item, str) else item
    if not isinstance(item, dict):
        return item
    item = {name: value for name, value in item.items() if not is_empty(value)}
    own = {key, "version", *meanings(item, {}).values()}
    found = meanings(data, {})
    return {**{name: value for name, value in data.items() if found.get(name, name) not in own}, **item}


def _yaml_records(document: Document, text: str) -> Records:
    name = document.name
    lines = re.split(r"\r\n|\r|\n", text)
    for at, line in document.lines.items():
        if (
            at
            and meanings([str(at[-1])], {}).get(str(at[-1])) == "text"
            and _CUT.match("".join(lines[line - 1 : line]))
        ):
            raise SuiteError(f"{name}:{line}: YAML would drop this text from the # on. Put it in quotes.")
    data = document.data
    if isinstance(data, dict) and "version" in data:
        check_version(document, (), data["version"])
    key = _list_key(data)
    items = data[key] if key else data if isinstance(data, list) else [data]
    for number, item in enumerate(items):
        keys: tuple[str | int, ...] = (key, number) if key else (number,) if items is data else ()
        if isinstance(item, dict):
            # Where a field wants text, 1.10 and true are the text that was typed.
            item = {field: document.typed.get((*keys, field), value) for field, value in item.items()}
            item = {field: value for field, value in item.items() if (field, value) != ("version", "1")}
        yield str(document.place(keys)), _shared(data, key, item) if key else item


def _json_records(values: list[tuple[str, Any]]) -> Records:
    for place, data in values:
        key = _list_key(data)
        if not key and not isinstance(data, list):
            yield place, data
            continue
        for number, item in enumerate(data[key] if key else data, start=1):
            yield f"{place}: item {number}", _shared(data, key, item) if key else item


def _json_values(text: str, name: str) -> Records:
    """Each value of a JSON or JSON Lines file, with its place."""
    decoder = json.JSONDecoder(object_pairs_hook=_once_each)
    text = re.sub(r"\r\n?", "\n", text)
    at, line, counted = 0, 1, 0
    while (at := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        try:
            data, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            line, cause = getattr(error, "lineno", line), getattr(error, "msg", error)
            raise SuiteError(
                f"{name}:{line}: this is not valid JSON ({cause}). Check that the file is whole, and has "
                "double quotes round each text, and no comment, Markdown fence or comma before a bracket."
            ) from None
        yield f"{name}:{line}", data


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'the key "{key}" is there twice')
        found[key] = value
    return found
