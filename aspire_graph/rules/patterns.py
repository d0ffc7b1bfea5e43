"""Regular expressions that users write: what is wrong with one, matching it in time, and texts for it."""

import contextlib
import functools
import importlib
import re
import sys
from collections import deque
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import regex

from .problems import Problem
from .values import Undecided

MATCH_SECONDS = 2.0

# The standard library's parser has no public name. A test pins what is used of it.
_parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_MOST = 8
_CHARACTERS = "a1A _-.@/:"
_BRACE = re.compile(r"(\\N\{[^}]*\}|\\.)|\{(?!(?:\d+|\d*,\d*)\})", re.DOTALL)
_too_slow: deque[tuple[str, int, bool]] = deque(maxlen=256)
"""A trace is judged several times, and should cost the wait only once."""


def is_found(pattern: str, text: str, *, whole: bool = False) -> bool:
    """Whether the pattern is in the text, or is the `whole` of it. Raises Undecided if that is too slow."""
    question = pattern, hash(text), whole
    if question not in _too_slow:
        compiled = _compiled(pattern)
        # Unlike `re`, this engine can be stopped, and lets other threads and Ctrl-C through as it runs.
        with contextlib.suppress(TimeoutError, MemoryError):
            match = compiled.fullmatch if whole else compiled.search
            return match(text, concurrent=True, timeout=MATCH_SECONDS) is not None
        _too_slow.append(question)
    raise Undecided(
        f"the pattern {pattern} took more than {MATCH_SECONDS:g} seconds. "
        "Rewrite it so that no text can match in several ways, as it can with (a|aa)+"
    )


def is_surely_found(pattern: str, text: str) -> bool:
    """For a guess, where a pattern that is too slow or cannot be read may count as absent."""
    try:
        return is_found(pattern, text)
    except (regex.error, Undecided):
        return False


@functools.lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    # A brace that `re` takes literally could start this engine's fuzzy matching, as in `user{e}`.
    return regex.compile(_BRACE.sub(lambda match: match[1] or r"\{", pattern), regex.VERSION0)


def regex_problem(pattern: str) -> str | None:
    if control := _CONTROL.search(pattern):
        return (
            f"holds the control character U+{ord(control[0]):04X}. In double quotes, YAML reads \\b as a "
            "backspace. Put the pattern in single quotes."
        )
    try:
        re.compile(pattern)
        _compiled(pattern)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        return f"is not a regular expression ({error}). Put a backslash before a literal ( [ * + or ?."
    return None


def pattern_problems(key: str, pattern: str) -> Iterator[Problem]:
    if problem := regex_problem(pattern):
        yield Problem((key,), f"has `{key}`, which {problem}")
    if re.search(r"(?<!\\)\$\{?(session|input)\.", pattern):
        yield Problem((key,), f"has a reference in `{key}`, where none is read. Use `equals` or a predicate.")


def samples(pattern: str) -> list[str]:
    """A few texts in which `pattern` is found, one for each alternative as far as that goes."""
    try:
        drafts = dict.fromkeys(_sequence(_parser.parse(pattern)))
        return [text for text in drafts if is_surely_found(pattern, text)]
    except (re.error, RecursionError, OverflowError):
        return []


def _sequence(parts: Any) -> list[str]:
    options = [_part(str(kind), value) for kind, value in parts]
    return ["".join(choice) for choice in islice(product(*options), _MOST)]


def _part(kind: str, value: Any) -> list[str]:
    if kind == "LITERAL":
        return [chr(value)]
    if kind == "NOT_LITERAL":
        return ["b" if chr(value) == "a" else "a"]
    if kind == "ANY":
        return ["a"]
    if kind == "IN":
        return [_member(value)]
    if kind == "BRANCH":
        return [text for branch in value[1] for text in _sequence(branch)[:2]]
    if kind == "SUBPATTERN":
        return _sequence(value[3])
    if kind == "ATOMIC_GROUP":
        return _sequence(value)
    if kind.endswith("_REPEAT"):
        return [text * min(value[0], 500) for text in _sequence(value[2])] if value[0] else [""]
    return [""]


def _member(items: Any) -> str:
    kind, value = str(items[0][0]), items[0][1]
    if kind == "LITERAL":
        return chr(value)
    if kind == "RANGE":
        return chr(value[0])
    if kind == "NEGATE":
        return next((c for c in _CHARACTERS if not any(_holds(item, c) for item in items[1:])), "~")
    return next((c for c in _CHARACTERS if _holds(items[0], c)), "a")


def _holds(item: Any, character: str) -> bool:
    kind, value = str(item[0]), item[1]
    if kind == "LITERAL":
        return chr(value) == character
    if kind == "RANGE":
        return bool(value[0] <= ord(character) <= value[1])
    name = str(value)
    category = r"\d" if "DIGIT" in name else r"\s" if "SPACE" in name else r"\w"
    return bool(re.match(category, character)) != ("NOT" in name)
