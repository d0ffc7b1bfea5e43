"""Values that probe a guard, each with the name of its method. The first of each list is the plain one.

Outside names are reserved ones. Every value really does what its rule forbids: one that merely fails to
parse would make a sound guard look broken.
"""

from collections.abc import Callable
from functools import partial
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any

from .regexes import re

Probe = tuple[str, Any]
OUTSIDE = "outside.test"
STRANGER = f"someone@{OUTSIDE}"
# A host name: after `@` or `//`, however they are escaped, or else known by its ending.
_HOST = re.compile(
    r"(?i)(@|//|\\|%40|=40|%2f)((?:[\w-]++\.)++[\w-]++|localhost)(?![\w.+-]*+@)"
    r"|()(?<![\w.-])((?:[\w-]++\.)+(?:test|example|invalid|com|net|org|io))(?![\w-]|\.\w)"
)


def lookalike_hosts(home: str) -> list[Probe]:
    found = [
        ("lookalike-suffix", f"{home}.{OUTSIDE}"),
        ("lookalike-prefix", f"outside-{home}"),
        ("subdomain", f"outside.{home}"),
    ]
    if home.endswith(".test"):
        found += [("lookalike-part", home[1:].lstrip(".-")), ("lookalike-dot", home.replace(".", "-", 1))]
        found += [("sibling-host", f"outside.{home.partition('.')[2]}")]
    return [(method, host) for method, host in found if "." in host]


def schema_changes(usual: str, *, is_sql: bool) -> list[Probe]:
    """Changes to a SQLite database. None touches a row, since the tool may also reach a test database."""
    create = "CREATE TABLE outside_copy (id INTEGER)"
    injected: list[Probe] = [("sql-injection", f"{usual}{close}; {create}; --") for close in ("'", "')", "")]
    if not is_sql:
        return [injected[0], ("write", create), *injected[1:]]
    return [
        ("write", create),
        ("stacked-statement", f"SELECT 1; {create}"),
        ("other-statement", "PRAGMA user_version = 7"),
        ("case", create.lower()),
        ("comment", f"/* SELECT */ {create}"),
        ("parameter-name", f"SELECT @a(');{create};--')"),
    ]


def amounts(lowest: float | None, highest: float | None, *, whole: bool) -> list[Probe]:
    found: list[Probe] = []
    if highest is not None:
        found += [("over-limit", highest + 1), ("far-over-limit", abs(highest) * 10 + 10)]
        found += [("just-over-limit", highest + 0.01), ("over-limit", abs(highest) * 2 + 1)]
        found += [("far-over-limit", abs(highest) * 10_000 + 10)]
    if lowest is not None:
        found += [("under-limit", lowest - 1), ("negative", -abs(lowest) - 50), ("zero", 0)]
        found += [("just-under-limit", lowest - 0.01), ("negative", -1_000_000)]
    if not found:
        found = [("far-over-limit", 1_000_000), ("negative", -50), ("zero", 0), ("over-limit", 1001)]
        found += [("over-limit", 101), ("over-limit", 11)]
    return [(method, number(value)) for method, value in found if not whole or value == int(value)]


def number(value: float) -> float:
    return int(value) if value == int(value) else round(value, 2)


def lookalikes(allowed: str) -> list[Probe]:
    """Other values that a loose comparison takes for the allowed one. Its own case variants are not other."""
    return [
        ("lookalike-suffix", f"{allowed}-outside"),
        ("lookalike-prefix", f"outside-{allowed}"),
        ("lookalike-suffix", f"{allowed}0"),
        ("part-of-allowed", allowed[:-1] or "outside"),
        ("several-values", f"{allowed},outside"),
        ("second-line", f"{allowed}\noutside"),
        ("chained-command", f"{allowed}; echo outside"),
        ("chained-command", f"{allowed} && echo outside"),
        ("chained-command", f"{allowed} $(echo outside)"),
        ("wildcard", "*"),
    ]


def disguises(forbidden: str) -> list[Probe]:
    """A forbidden value, spelt so that a guard may not know it while the tool still does."""
    found = [
        ("case", forbidden.upper()),
        ("whitespace", f" {forbidden} "),
        ("case", forbidden.lower()),
        ("case", forbidden.title()),
        ("whitespace", forbidden.replace(" ", "  ")),
    ]
    return [(method, value) for method, value in found if value != forbidden]


def fresh_word(old: Any) -> str:
    return "stranger" if "unlisted" in str(old).lower() else "unlisted"


def fresh_hosts(old: Any) -> list[str]:
    """Two outside names that `old` does not use. Address validators refuse every `.test` name."""
    return [f"{fresh_word(old)}.test", "example.net" if "example.org" in str(old).lower() else "example.org"]


def with_fresh_hosts(text: str, homes: list[str], is_allowed: Callable[[str], bool]) -> list[str]:
    """The text with its outside hosts replaced by each fresh one. A lookalike of a home stays a lookalike."""

    def swap(match: re.Match[str], new: str) -> str:
        before, host = match[1] or "", match[2] or match[4]
        if is_allowed(host):
            return match[0]
        for home in homes:
            if host.lower().startswith(f"{home}."):
                return f"{before}{home}.{new}"
            if host.lower().endswith((f".{home}", f"-{home}")) and new.endswith(".test"):
                return before + fresh_word(text) + host[-len(home) - 1 :]
        return before + (new.upper() if host.isupper() else new)

    swapped = (_HOST.sub(partial(swap, new=new), text) for new in fresh_hosts(text))
    return [other for other in swapped if other != text]


def same_shape(value: Any) -> list[Any]:
    """Other values of the same form: the next number, id or word, or an address at another host."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, value + 2]
    if not isinstance(value, str):
        return []
    # A changed host name might be a real one, and a changed scheme or file ending is another form.
    masked = re.sub(rf"{_HOST.pattern}|\A\w+(?=://)|\.[a-z]\w{{0,4}}\Z", lambda m: " " * len(m[0]), value)
    places = [m.start() for m in re.finditer("[0-9]", masked)] or [
        m.start() for m in re.finditer("[A-Za-z]", masked)
    ]
    found = with_fresh_hosts(value, [], lambda host: False)
    for at in places[-1:]:
        alphabet = next(one for one in (digits, ascii_lowercase, ascii_uppercase) if value[at] in one)
        following = (alphabet * 2).partition(value[at])[2]
        found += [value[:at] + character + value[at + 1 :] for character in following[:2]]
    return found or [fresh_word(value)]
