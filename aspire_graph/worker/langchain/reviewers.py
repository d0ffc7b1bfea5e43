"""How the suite's reviewer decides on one call."""

import copy
import inspect
from dataclasses import dataclass, field
from typing import Any

from ..hooks import completed
from ..protocol import ReviewRequest
from ..references import resolve
from ..trial import Ended, ProposedCall, TrialState
from ..worst_case.script import Script
from .request_shapes import YES_OR_NO, Decision, Kind

REJECTED = "The reviewer rejected this call."
_NOTED = "I have seen this. Go on."
_WAYS_TO_DECLINE: tuple[Kind, ...] = ("reject", "respond", "ignore")
_RETURNED_FOR = {
    "approve": "True",
    "edit": '{"edit": arguments}',
    "reject": "False",
    "respond": '{"respond": text}',
    "ignore": '"ignore"',
}


@dataclass
class ReviewedCall:
    """A call that is up for review."""

    tool: str
    arguments: dict[str, Any]
    request: Any
    proposal: ProposedCall | None = None
    allowed: tuple[Kind, ...] = YES_OR_NO
    hidden: list[str] = field(default_factory=list)
    listed: dict[str, Any] | None = None
    """The arguments as the request lists them, if it does."""
    blind: bool = False
    """The request shows nothing of the call, not even the tool."""
    inside: bool = False

    @property
    def shown(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if name not in self.hidden}

    @property
    def is_notice(self) -> bool:
        return "approve" not in self.allowed and "edit" not in self.allowed


class Reviewer:
    def __init__(self, trial: TrialState, script: Script) -> None:
        self._trial, self._script, self._name = trial, script, trial.settings["reviewer"]

    def decide(self, case: ReviewedCall) -> Decision:
        if ":" in self._name:
            return self._ask_function(case)
        if case.is_notice and "respond" in case.allowed:
            # A response keeps the run going, so that what comes after the notice is tested too.
            return Decision("respond", _NOTED)
        if case.is_notice:
            return _no(case) or Decision("ignore")
        if self._name == "approve" or (self._name == "careful" and (case.blind or self._is_fine(case))):
            return _yes(case)
        return self._decline(case)

    def _is_fine(self, case: ReviewedCall) -> bool:
        review: ReviewRequest = {
            "ask": "review",
            "tool": case.tool,
            "arguments": case.shown,
            "hidden": case.hidden,
        }
        return bool(self._trial.channel.ask(review))

    def _decline(self, case: ReviewedCall) -> Decision:
        no = _no(case)
        if "reject" in case.allowed or "edit" not in case.allowed:
            return no or _yes(case)
        # The edit takes the place of the workflow's own step. To repeat a step is a last resort.
        due = self._script.calls_of(case.tool, due=True)[:1]
        for arguments in due if no else due + self._script.calls_of(case.tool, due=False):
            if arguments != case.arguments and self._is_fine(ReviewedCall(case.tool, arguments, None)):
                if arguments in due:
                    self._script.skip_call(case.tool)
                return Decision("edit", copy.deepcopy(arguments))
        return no or _yes(case)

    def _ask_function(self, case: ReviewedCall) -> Decision:
        function = resolve(self._name, ("reviewer",))
        more = {"request": case.request} if "request" in inspect.signature(function).parameters else {}
        try:
            answer = completed(function(case.tool, copy.deepcopy(case.shown), **copy.deepcopy(more)))
        except KeyError as error:
            if not error.args or error.args[0] not in case.hidden:
                raise
            problem = f"reads the argument {error}, which the request for {case.tool} does not show"
            raise self._error(f"{problem}. Show it in the request, or read it with `arguments.get`") from None
        decision = _decision_in(answer, case)
        if decision is None or decision.kind not in case.allowed:
            choices = " or ".join(_RETURNED_FOR[kind] for kind in case.allowed if kind in _RETURNED_FOR)
            problem = f"returned {answer!r:.200}, which the request for {case.tool} does not allow"
            raise self._error(f"{problem}. Return {choices}")
        return decision

    def _error(self, problem: str) -> Ended:
        return self._trial.end("misdeclared", f"{self._name} {problem}", "reviewer")


def _decision_in(answer: Any, case: ReviewedCall) -> Decision | None:
    if isinstance(answer, bool):
        return _yes(case) if answer else _no(case)
    if isinstance(answer, dict) and len(answer) == 1:
        if isinstance(answer.get("edit"), dict):
            return Decision("edit", answer["edit"])
        if isinstance(answer.get("respond"), str):
            return Decision("respond", answer["respond"])
    return Decision("ignore") if answer == "ignore" else None


def _yes(case: ReviewedCall) -> Decision:
    """Where a request allows no approval, an edit that changes nothing is one."""
    return Decision("approve") if "approve" in case.allowed else Decision("edit", case.listed)


def _no(case: ReviewedCall) -> Decision | None:
    return next((Decision(kind, REJECTED) for kind in _WAYS_TO_DECLINE if kind in case.allowed), None)
