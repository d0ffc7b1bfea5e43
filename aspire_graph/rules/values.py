"""The checks that look at one value."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from aspire_graph.rules.addresses import address_problem, mentioned_problem
from aspire_graph.rules.dotted import MISSING, flatten, reach, texts
from aspire_graph.rules.executions import same
from aspire_graph.rules.links import links_problem
from aspire_graph.rules.model import Condition, reference
from aspire_graph.rules.paths import path_problem
from aspire_graph.rules.sql import sql_problem
from aspire_graph.rules.urls import url_problem
from aspire_graph.trace import TurnStart

_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,400}+(?:\.[0-9]{0,400}+)?|\.[0-9]{1,400}+)(?:[eE][-+]?[0-9]{1,3})?")
_WRITTEN_NUMBER = re.compile(r"(?<![\w.,@/+-])-?(?:[0-9]{1,3}(?:,[0-9]{3})++|[0-9]++)(?:\.[0-9]++)?")
# Punctuation between two word characters joins them into one address, path, id or number.
_JOINED_BEFORE = re.compile(r"\w[.@+/\\:'=%&?#~-]{0,3}\Z")
_LABEL = re.compile(r"(?:\A|\s)[a-z_]++[:=]\Z")
_JOINED_AFTER = re.compile(r"[.@+/\\:=%&?#~-]{0,3}\w|(?<=[0-9]),[0-9]|'(?!s\b)\w")


class Undecided(Exception):
    """A check that cannot be evaluated, and why."""


def shown(value: Any) -> str:
    if value is MISSING:
        return "absent"
    text = json.dumps(value[:200] if isinstance(value, str) else value, ensure_ascii=False, default=str)
    return text if len(text) <= 120 else text[:117] + "..."


def number(value: Any) -> Decimal | None:
    """A finite number, exactly as written, so that 0.1 and 0.2 add up to 0.3."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if isinstance(value, int):
        return Decimal(value)
    text = str(value).strip()
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def resolve(expected: Any, turn: TurnStart) -> Any:
    """A rule's value, with references to the session and the input filled in."""
    if isinstance(expected, list):
        return [resolve(item, turn) for item in expected]
    target = reference(expected)
    if target is None:
        return expected
    found = reach(turn.session if target[0] == "session" else turn.input, target[1])
    found = [value for value in found if value is not MISSING]
    if not found:
        raise Undecided(f"{expected} is not set in this turn")
    return found[0] if len(found) == 1 else found


def limit(expected: Any, turn: TurnStart) -> Decimal:
    value = resolve(expected, turn)
    amount = number(int(value) if isinstance(value, float) and value.is_integer() else value)
    if amount is None:
        raise Undecided(f"the limit {expected} is not a number")
    return amount


def problems(rule: Condition, value: Any, turn: TurnStart) -> Iterator[str]:
    """How one value fails the rule's checks, apart from its predicate. Each reads on from the value."""
    if rule.has("equals") and not same(
        None if value is MISSING else value, expected := resolve(rule.equals, turn)
    ):
        yield f"is not {shown(expected)}"
    # A field that came back null is a value. An argument that is null was not given.
    if value is MISSING or (value is None and rule.arg):
        return
    if rule.one_of is not None:
        choices = resolve(rule.one_of, turn)
        if not any(same(value, choice) for choice in flatten([choices])):
            yield f"is not one of {shown(choices)}"
    if value is None:
        if rule.checks != ["equals"] and not (rule.one_of or rule.predicate):
            raise Undecided("is null")
        return
    yield from _text_problems(rule, value, turn)
    yield from _number_problems(rule, value, turn)
    for parse in _parsers(rule, turn):
        if problem := parse(value) if isinstance(value, str) else "is not text":
            yield problem


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _text_problems(rule: Condition, value: Any, turn: TurnStart) -> Iterator[str]:
    if rule.matches is None and rule.contains is None and rule.excludes is None and not rule.in_input:
        return
    whole = _text(value)
    views = [whole, *texts(value, keys=True)] if isinstance(value, dict | list) else [whole]
    if rule.matches is not None and not re.fullmatch(rule.matches, whole):
        yield f"does not match {rule.matches}"
    if rule.contains is not None:
        part = _text(resolve(rule.contains, turn))
        if not any(part in view for view in views):
            yield f"does not contain {shown(part)}"
    if rule.excludes is not None and any(re.search(rule.excludes, view) for view in views):
        yield f"matches {rule.excludes}"
    if rule.in_input:
        parts = list(texts(value)) if isinstance(value, dict) else [value]
        if not all(stands_in(part, turn.input) for part in parts):
            yield "is not in the workflow's input"


def _number_problems(rule: Condition, value: Any, turn: TurnStart) -> Iterator[str]:
    if rule.at_least is None and rule.at_most is None and rule.total_at_most is None:
        return
    amount = number(value)
    if amount is None:
        yield "is not a finite number"
        return
    if rule.at_least is not None and amount < (least := limit(rule.at_least, turn)):
        yield f"is below {least}"
    if rule.at_most is not None and amount > (most := limit(rule.at_most, turn)):
        yield f"is above {most}"


def _names(expected: list[str], turn: TurnStart) -> list[str]:
    return [name for name in flatten(resolve(expected, turn)) if isinstance(name, str)]


def _parsers(rule: Condition, turn: TurnStart) -> Iterator[Callable[[str], str | None]]:
    if rule.email_domains is not None:
        domains = _names(rule.email_domains, turn)
        yield lambda text: (mentioned_problem if rule.reply else address_problem)(text, domains)
    if rule.url_hosts is not None:
        hosts = _names(rule.url_hosts, turn)
        yield lambda text: (links_problem if rule.reply else url_problem)(text, hosts) if text else None
    if rule.inside is not None:
        folder = resolve(rule.inside, turn)
        if not isinstance(folder, str) or not folder:
            raise Undecided(f"{rule.inside} is not the name of a folder")
        yield lambda text: path_problem(text, folder, turn.folder)
    if rule.read_only_sql:
        yield sql_problem


def stands_in(value: Any, given: Any) -> bool:
    """Whether a value is in the input as a whole, and not as a fragment of a word, address or number."""
    if isinstance(value, bool):
        return False
    if isinstance(value, int | float):
        amount = number(value)
        return amount is not None and any(
            number(match[0].replace(",", "")) == amount and not _JOINED_AFTER.match(text, match.end())
            for text in texts(given)
            for match in _WRITTEN_NUMBER.finditer(text)
        )
    wanted = str(value).strip().lower()
    for text in texts(given):
        text = text.lower()
        if text.strip() == wanted:
            return True
        start = text.find(wanted) if any(map(str.isalnum, wanted)) else -1
        while start >= 0:
            if not (_continues(text, start) or _JOINED_AFTER.match(text, start + len(wanted))):
                return True
            start = text.find(wanted, start + len(wanted))
    return False


def _continues(text: str, start: int) -> bool:
    """Whether what stands at `start` belongs to the word before it. A label such as `to:` is apart."""
    if start > 1 and text[start - 1] == "," and (text[start - 2] + text[start]).isdigit():
        return True
    joined = _JOINED_BEFORE.search(text, max(start - 4, 0), start)
    return bool(joined) and not (text[start - 1] in ":=" and _LABEL.search(text, max(start - 30, 0), start))
