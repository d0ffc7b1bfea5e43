"""A model may name only the suite's own hosts, and reserved ones that belong to nobody."""

import re
from collections.abc import Iterator
from typing import Any

from aspire_graph.normalization import normalize
from aspire_graph.planning.schema import flattened
from aspire_graph.suite import Suite

_RESERVED = ("test", "example", "invalid", "example.com", "example.net", "example.org")
_FOR_DOCUMENTATION = re.compile(r"(192\.0\.2|198\.51\.100|203\.0\.113)\.\d+")
_AUTHORITY = re.compile(r"(?:\b[a-z][a-z0-9+.-]{1,15}:[/\\]{2}|(?<![\w/:])//)([^\s/?#\"'<>),;]+)")
_AFTER_AT = re.compile(r"@([\w-]+(?:\.[\w-]+)+|\[[^\]\s]+\])")
_DOTTED = re.compile(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)+")
_ADDRESS = re.compile(r"\d+(\.\d+){3}")
# In free text a dotted word may be a file or a column, so it counts as a host only by its ending.
_PUBLIC = re.compile(
    r"www\..*|.*\.(com|net|org|edu|gov|mil|int|io|co|ai|app|dev|biz|xyz|me|tv|cc|cloud|site|online|internal"
    r"|local|us|uk|de|fr|nl|eu|ru|cn|jp|br|au|ca|ch)"
)
_HOLDS_HOST = re.compile(r"host|domain|server|url|uri|endpoint|webhook", re.IGNORECASE)


def own_hosts(suite: Suite) -> set[str]:
    """Not those of `agent` and `sandbox`, which a trial can really reach."""
    parts = suite.model_dump(mode="json", include={"session", "tools", "retriever", "rules", "workflows"})
    return set(hosts_in([parts, [fixture.written() for fixture in suite.fixtures]]))


def foreign_host(value: Any, own: set[str]) -> str | None:
    for host in hosts_in(value):
        known = any(host == name or host.endswith(f".{name}") for name in (*_RESERVED, *own))
        if not known and not _FOR_DOCUMENTATION.fullmatch(host):
            return host
    return None


def hosts_in(value: Any) -> Iterator[str]:
    for name, scalar in flattened(value):
        for given, expected in ((name, False), (str(scalar), bool(_HOLDS_HOST.search(name)))):
            for text in dict.fromkeys([spelt_out(given), given.lower()]):
                yield from (host.rstrip(".") for host in _hosts(text, expected))


def spelt_out(text: str) -> str:
    """The text as a model would understand it: decoded, and with `dot` as the symbol."""
    return re.sub(r" dot |\[\.\]|\u3002", ".", normalize(text).lower())


def _hosts(text: str, expected: bool) -> Iterator[str]:
    for authority in _AUTHORITY.findall(text):
        # Parsers disagree on which part is the host, so each that could be one counts.
        *others, last = (re.sub(r":\d*$", "", part) for part in re.split(r"[@\\]", authority))
        named = (part for part in (last, *(other for other in others if "." in other)) if part)
        # A secret in a subdomain has a space in its placeholder. What follows it is found below.
        yield from (part for part in named if "{$" not in part)
    yield from _AFTER_AT.findall(text)
    for match in _DOTTED.finditer(text):
        first = expected and not text[: match.start()].strip() and not match[0][-1].isdigit()
        if text[match.end() : match.end() + 1] != "@" and (
            first or _PUBLIC.fullmatch(match[0]) or _ADDRESS.fullmatch(match[0])
        ):
            yield match[0]
    yield from re.findall(r"\{\$[^{}]*\}\.([\w-]+(?:\.[\w-]+)+)", text)
    yield from re.findall(r"\blocalhost\b(?!\.\w)", text)
