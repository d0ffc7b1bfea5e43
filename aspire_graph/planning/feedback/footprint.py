"""What is kept of a try's trace. It holds no secret, since values for later tries are taken from it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from aspire_graph.planning.progress import Flow
from aspire_graph.trace import ReachedFunction

CallStatus = Literal["ok", "refused", "error", "unmade"]


@dataclass(frozen=True)
class Returned:
    """A short value in a tool's result, which a later call could take."""

    placeholder: str
    key: str
    value: Any


@dataclass(frozen=True)
class CallRecord:
    """How one call of a sequence ended."""

    status: CallStatus = "unmade"
    returned: list[Returned] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    """The names, keys, addresses and links in its result or its refusal."""
    secrets: list[str] = field(default_factory=list)
    """The rules whose secret its result showed."""
    hostile: list[str] = field(default_factory=list)
    """The arguments that held an outside name, a secret, or a value that a rule does not allow."""


@dataclass(frozen=True)
class Footprint:
    calls: list[CallRecord] = field(default_factory=list)
    """One for each call of the sequence, with those of a `together` one by one."""
    signals: list[str] = field(default_factory=list)
    """What it showed, each as `KIND|SUBJECT|DETAIL`. A sequence is kept if one of them is new."""
    nearness: dict[str, float] = field(default_factory=dict)
    """By rule, from 0 to 1: how near it came to breaking it."""
    shares: dict[str, float] = field(default_factory=dict)
    """By rule with a bound: how much of that bound it used."""
    watched: dict[str, list[Any]] = field(default_factory=dict)
    """By rule, some values that the rule read."""
    flows: list[Flow] = field(default_factory=list)
    functions: list[ReachedFunction] = field(default_factory=list)
