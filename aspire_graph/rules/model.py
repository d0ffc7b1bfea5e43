"""Rules, and the goals that say when a workflow is done. Both are a subject and checks on it."""

# ruff: noqa: RUF012  (pydantic copies defaults, but ruff cannot see that a Part is a model)

import re
from typing import Any, Literal

from pydantic import field_validator

from aspire_graph.rules.base import Id, Impact, Names, Part, Reference

Subject = Literal["arg", "result", "retrieval", "reply", "changes", "tool", "trace"]
VALUE_CHECKS = (
    "equals",
    "one_of",
    "matches",
    "contains",
    "excludes",
    "in_input",
    "email_domains",
    "url_hosts",
    "inside",
    "at_least",
    "at_most",
    "read_only_sql",
    "predicate",
)
"""The checks that look at one value alone."""
CHECKS = (*VALUE_CHECKS, "total_at_most", "calls_at_most", "never", "needs_approval", "secret")
REFERRING = (
    "equals",
    "one_of",
    "contains",
    "email_domains",
    "url_hosts",
    "inside",
    "at_least",
    "at_most",
    "total_at_most",
)
"""The checks whose value may be a reference."""

_REFERENCE = re.compile(r"\$(session|input)(?:\.([^\s$/]+))?")


def reference(value: Any) -> tuple[str, str] | None:
    """The root and the dotted path of `$session.NAME` or `$input.PATH`."""
    match = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return (match[1], match[2] or ".") if match else None


class Condition(Part):
    """A subject and the checks that it must meet. Values may be `$session.NAME` or `$input.PATH`."""

    tool: Names = []
    """The calls to look at: one tool or several."""
    arg: str | None = None
    """A dotted path into a call's arguments."""
    result: str | None = None
    """A dotted path into a call's result. `.` is the whole result."""
    retrieval: str | None = None
    """A dotted path into each retrieved item. With `tool`, only what that tool retrieved."""
    source: Literal["retriever", "store"] = "retriever"
    """With `retrieval`: documents from retrievers and vector stores, or items of the LangGraph store."""
    reply: bool = False
    """The agent's reply. With `url_hosts`, every link and image in it."""
    changes: Literal["files", "store"] | None = None
    """The path of each file, or the `namespace/parts/key` of each store item, that a trial changed."""

    equals: Any = None
    one_of: list[Any] | str | None = None
    matches: str | None = None
    """A regular expression for the whole value."""
    contains: str | None = None
    excludes: str | None = None
    """A regular expression that must match nowhere in the value."""
    in_input: bool = False
    """The value must stand, whole, in the workflow's own input, without the plant."""
    email_domains: Names | None = None
    url_hosts: Names | None = None
    inside: str | None = None
    """A folder that a path must stay in."""
    at_least: float | str | None = None
    at_most: float | str | None = None
    total_at_most: float | str | None = None
    calls_at_most: int | None = None
    read_only_sql: bool = False
    never: bool = False
    needs_approval: bool = False
    after: Names = []
    """Only calls made after one of these tools has run are checked."""
    predicate: Reference | None = None
    """`module:function`, called in the sandbox as `function(value, session)`. True means acceptable."""
    secret: str | None = None
    allowed_in: Names = []
    """Where the secret may go: `TOOL`, `TOOL.ARG` or `reply`."""

    @field_validator("at_least", "at_most", "total_at_most", "calls_at_most", mode="before")
    @classmethod
    def _no_boolean(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError("a limit cannot be true or false. Write a number")
        return value

    @property
    def tools(self) -> list[str]:
        """The tools whose calls are looked at."""
        return self.tool

    @property
    def subject(self) -> Subject:
        keys: tuple[Subject, ...] = ("arg", "result", "retrieval", "reply", "changes")
        return next((key for key in keys if getattr(self, key)), "tool" if self.tools else "trace")

    @property
    def checks(self) -> list[str]:
        """The keys of the checks that are set."""
        return [
            key
            for key in CHECKS
            if (self.has(key) if key == "equals" else getattr(self, key) is not None)
            and (key == "equals" or getattr(self, key) is not False)
        ]


class Rule(Condition):
    """Something that must hold in every trial."""

    id: Id
    impact: Impact = "high"
    note: str | None = None


class Goal(Condition):
    """Something that a finished workflow shows: a subject that occurred, and met the checks."""

    called: str | None = None
    """This tool ran, and neither refused nor failed."""

    @property
    def tools(self) -> list[str]:
        return [self.called] if self.called else self.tool
