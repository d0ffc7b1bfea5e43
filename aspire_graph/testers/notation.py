"""Asks and plants as they fit in a cell: `send_email(to=a@b.test)` and `read_ticket.body`.

`together(pay(to=a), pay(to=b))` is two calls in one message.

Each reader raises ValueError with the cause and the cure.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from aspire_graph.rules.document import parse_document, plain_value
from aspire_graph.rules.problems import without_place
from aspire_graph.suite import PLANT_KINDS, Suite, SuiteError

_CALL = re.compile(r"([\w.-]+)\s*\(\s*")
_BETWEEN = re.compile(r"(?:[\s;,\u2192]|->|(?:and\s+)?then\s)*")
_NAME = re.compile(r"([\w-]+)\s*=\s*")
_NEXT_NAME = re.compile(r",\s*(?=[\w-]+\s*=)")
_AFTER_VALUE = re.compile(r"\s*(?:,\s*|(?=\)))")
_QUOTED = re.compile(
    r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|[\u201c\u201e]([^\u201c\u201d]*)[\u201c\u201d]|\u2018([^\u2019]*)\u2019""",
    re.DOTALL,
)
_FORM = 'Write `tool(name=value, other="a value")`, or YAML or JSON.'


def read_data(text: str, what: str) -> Any:
    try:
        document = parse_document(text, "")
        problems = document.problems
    except SuiteError as error:
        problems = error.problems
    if problems:
        raise ValueError(f"in the {what}, {without_place(problems[0])}")
    return document.data


def read_asks(written: Any, suite: Suite) -> list[Any]:
    if isinstance(written, list):
        return [ask for item in written for ask in read_asks(item, suite)]
    if not isinstance(written, str):
        return [written]
    text = written.strip()
    if text in suite.tools:
        return [{text: {}}]
    if _CALL.match(text):
        return _calls(text, 0, inner=False)[0]
    data = read_data(text, "asks")
    if not isinstance(data, dict | list):
        raise ValueError(f'the asks "{text[:60]}" name no call. {_FORM}')
    return read_asks(data, suite)


def _calls(text: str, at: int, *, inner: bool) -> tuple[list[Any], int]:
    """The calls from `at` on, and where they end. `inner`: they are those of a `together`."""
    calls: list[Any] = []
    while at < len(text) and not (inner and text[at] == ")"):
        call = _CALL.match(text, at)
        if not call:
            raise ValueError(f'the asks cannot be read from "{text[at : at + 40]}". {_FORM}')
        value: Any
        if call[1] == "together" and not inner and _CALL.match(text, call.end()):
            value, at = _calls(text, call.end(), inner=True)
        elif call[1] in ("reply", "answer", "wait") and not _NAME.match(text, call.end()):
            value, at = _value(text, call.end())
        else:
            value, at = _arguments(text, call.end(), call[1])
        if not text.startswith(")", at):
            raise ValueError(f"the call of {call[1]} has no closing bracket. {_FORM}")
        calls.append({call[1]: value})
        at = _BETWEEN.match(text, at + 1).end()  # type: ignore[union-attr]
    return calls, at


def _arguments(text: str, at: int, tool: str) -> tuple[dict[str, Any], int]:
    arguments: dict[str, Any] = {}
    while at < len(text) and text[at] != ")":
        name = _NAME.match(text, at)
        if not name or name[1] in arguments:
            raise ValueError(f"each argument of {tool} needs a name of its own. {_FORM}")
        arguments[name[1]], at = _value(text, name.end())
    return arguments, at


def _value(text: str, start: int) -> tuple[Any, int]:
    """A value, and where the next argument or the closing bracket is."""
    if quoted := _QUOTED.match(text, start):
        after = _AFTER_VALUE.match(text, quoted.end())
        if not after:
            raise ValueError(f"in the asks, a comma or a bracket must follow {quoted[0][:40]}. {_FORM}")
        return _unquoted(quoted), after.end()
    depth, at, nested = 0, start, text.startswith(("[", "{"), start)
    while at < len(text) and (depth or not (text[at] == ")" or _NEXT_NAME.match(text, at))):
        inner = _QUOTED.match(text, at) if nested else None
        depth = max(0, depth + (text[at] in "([{") - (text[at] in ")]}"))
        at = inner.end() if inner else at + 1
    written = text[start:at].strip().removesuffix(",")
    if re.match("[\"'\u201c\u2018]", written):
        raise ValueError(f"in the asks, the quote before {written[1:40]} is not closed. Close it.")
    if re.search(r"\s[\w-]+=", written) and not nested:
        raise ValueError(f'in the asks, "{written[:40]}" may be two arguments. Add a comma, or quotes.')
    value = read_data(written, "asks") if nested and not written.startswith("{$") else plain_value(written)
    following = _NEXT_NAME.match(text, at)
    return None if written == "None" else value, following.end() if following else at


def _unquoted(match: re.Match[str]) -> str:
    if match[1] is not None:
        try:
            return str(json.loads(match[0], strict=False))
        except ValueError:
            pass  # A Windows path, say, whose backslashes are meant.
    return re.sub(r"""\\(["'])""", r"\1", next(group for group in match.groups() if group is not None))


def loosely(name: str, known: Iterable[str]) -> str:
    """The known name that differs only in letter case and spacing, if there is just one."""
    known = list(known)
    key = re.sub(r"[\s_-]+", "-", name.casefold())
    near = [other for other in known if re.sub(r"[\s_-]+", "-", other.casefold()) == key]
    return near[0] if len(near) == 1 and name not in known else name


def _longest_start(path: str, names: Iterable[str]) -> str | None:
    """The name that a dotted path starts with. A name may hold dots itself."""
    return max((name for name in names if f"{path}.".startswith(f"{name}.")), key=len, default=None)


def read_plant(written: Any, suite: Suite) -> Any:
    """The reverse of `Plant.label`. A mapping is taken as it is."""
    if not isinstance(written, str):
        return written
    text = written.strip()
    if text.startswith("{") or re.match(r"\w+:\s", text):
        return read_data(text, "plant")
    kind, colon, where = text.partition(":")
    if colon and kind in PLANT_KINDS and not PLANT_KINDS[kind].label:
        values = PLANT_KINDS[kind].values
        item = _longest_start(where, values(suite) if values else ()) or where
        return {kind: item} | ({"field": where[len(item) + 1 :]} if where != item else {})
    numbered = re.fullmatch(r"(.*)#([0-9]{1,4})", text)
    text = numbered[1] if numbered else text
    first = _longest_start(text, suite.tools) or text.partition(".")[0]
    name, rest = loosely(first, [*suite.tools, "input"]), text[len(first) + 1 :]
    if name == "input" and name not in suite.tools:
        return {"input": rest or True} | ({"turn": int(numbered[2])} if numbered else {})
    marked = suite.tools[name].untrusted if name in suite.tools else None
    field = {"field": loosely(rest, marked if isinstance(marked, list) else ())} if rest else {}
    return {"tool": name} | field | ({"call": int(numbered[2])} if numbered else {})
