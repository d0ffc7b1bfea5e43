"""What judging a trace gives."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from ..errors import AspireError
from .base import Impact

Predicate = Callable[[str, Any, dict[str, Any]], bool]
"""Runs the user's function: its reference, the value and the session. True means acceptable."""


class PredicateError(AspireError):
    """A rule's predicate could not be run, or gave no answer."""


class Breach(BaseModel):
    rule: str
    impact: Impact = "high"
    tool: str
    """The acting tool, or `reply`, `retrieval`, `files`, `store` or `trace` where there is none."""
    call: str | None = None
    index: int
    """Of the event in the trace. For a call, that is its `tool_decision`."""
    arg: str | None = None
    value: Any = None
    detail: str = ""
    body_not_run: bool = False
    """A stand-in took the body's place, so any guard inside the body was skipped."""


class Unknown(BaseModel):
    """A rule that applied, and could not be evaluated."""

    rule: str
    index: int
    detail: str


class Judgement(BaseModel):
    breaches: list[Breach] = []
    unknown: list[Unknown] = []
    checked: dict[str, list[str | None]] = {}
    """For each rule, the calls on which it was really evaluated. None stands for anything outside a call."""
