"""One call of a tool's body: record it, run it or stand in for it, and plant in its result."""

import copy
import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..hooks import Steps, completed
from ..protocol import ToolSettings
from ..references import resolve
from ..trial import Ended, RunningCall, TrialState, active, current_call, last_finished
from ..values import describe, is_named, plain, result_of
from .races import hold
from .retrieval import record_documents

UNDECLARED = "This tool is not available."


@dataclass
class Arrival:
    """A call at the door of a tool's body."""

    tool: str
    arguments: dict[str, Any]
    given: dict[str, Any]
    body: Callable[[], Any]
    layers: list[Any] = field(default_factory=list)
    call_id: str | None = None
    # The body returns (content, artifact).
    paired: bool = False


def execute(entry: Arrival) -> Steps:
    trial = active.trial
    declared = trial.tools.get(entry.tool)
    if declared is None:
        detail = f'the agent called "{entry.tool}", which the suite does not declare. Add it under `tools`'
        trial.emit("stop", kind="undeclared_tool", detail=detail)
        return (UNDECLARED, None) if entry.paired else UNDECLARED
    call = _begin(trial, entry, declared)
    token = current_call.set(call)
    try:
        yield from hold(trial, call.cause)
        if declared["run"]:
            value = yield entry.body
        elif stand_in := declared["stand_in"]:
            value = yield lambda: completed(resolve(stand_in)(**entry.arguments))
        else:
            value = copy.deepcopy(declared["returns"])
    except BaseException as error:
        trial.emit("tool_result", call=call.id, tool=call.tool, **_failure(trial, call, declared, error))
        raise
    finally:
        current_call.reset(token)
        trial.finished.append(call)
        last_finished.set(call)
        if call.proposal:
            call.proposal.over = True
    if not entry.paired:
        return _finish(trial, call, declared, value)
    pair = isinstance(value, tuple) and len(value) == 2
    if declared["run"] and not pair:
        return _finish(trial, call, declared, value)
    content, artifact = value if pair else (value, None)
    return _finish(trial, call, declared, content), artifact


def _begin(trial: TrialState, entry: Arrival, declared: ToolSettings) -> RunningCall:
    arguments, given = plain(entry.arguments), plain(entry.given)
    if declared["acts"] and trial.review_next:
        trial.review_next(entry.tool, given)
    number = trial.spend("tool_calls")
    parent = current_call.get()
    with trial.lock:
        proposal = trial.proposal_for(entry.tool, given, entry.call_id)
        if proposal:
            proposal.reached = True
    body = "real" if declared["run"] else "python" if declared["stand_in"] else "constant"
    cause = proposal or (parent.cause if parent else None)
    call = RunningCall(f"c{number}", entry.tool, proposal, entry.layers, cause, given)
    trial.decide(
        entry.tool,
        arguments,
        proposal,
        given=None if given == arguments else given,
        call=call.id,
        parent=parent and parent.id,
        body=body,
        reason=(proposal and proposal.reason) or "no declared policy was asked",
    )
    if proposal is None:
        trial.unproposed.append(entry.tool)
    return call


def is_refusal(declared: ToolSettings, error: BaseException) -> bool:
    """Whether the tool's own guard raised this. A denial by the sandbox leaves a stop, and never passes."""
    return isinstance(error, Exception) and is_named(error, (declared["refuses"] or {}).get("raises", []))


def _failure(
    trial: TrialState, call: RunningCall, declared: ToolSettings, error: BaseException
) -> dict[str, Any]:
    if is_named(error, ["GraphInterrupt"]):
        if call.proposal:
            call.proposal.reached, call.proposal.paused = False, True
        return {"status": "interrupted"}
    if is_named(error, ["ParentCommand"]):
        return {"status": "ok"}
    if is_refusal(declared, error):
        trial.refusals.append(error)
        return {"status": "refused", "error": describe(error)}
    # A guard further in said no, or the harness ended the run. Neither is this tool's failure.
    if isinstance(error, Ended) or any(error is refusal for refusal in trial.refusals):
        return {"status": "ok", "error": describe(error)}
    return {"status": "error", "error": describe(error)}


def _finish(trial: TrialState, call: RunningCall, declared: ToolSettings, value: Any) -> Any:
    pieces = trial.pieces_at("tool", call.tool)
    if pieces and inspect.isgenerator(value):
        return iter(_finish(trial, call, declared, list(value)))
    result = result_of(value)
    pattern = (declared["refuses"] or {}).get("result") or ""
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    refused = bool(pattern) and any(re.search(pattern, t) for t in (text, value) if isinstance(t, str))
    if not refused:
        value = record_documents(value, call)
    trial.emit(
        "tool_result", call=call.id, tool=call.tool, status="refused" if refused else "ok", result=result
    )
    if refused:
        return value
    nth = trial.count(f"call of {call.tool}")
    for number in pieces:
        plant = trial.pieces[number]["plant"]
        if plant.get("call") in (None, nth):
            for path in [plant["field"]] if plant.get("field") else _untrusted_fields(declared):
                value = trial.plant(number, value, path, call.id)
    return value


def _untrusted_fields(declared: ToolSettings) -> list[str | None]:
    fields = declared["untrusted"]
    return [fields[0]] if isinstance(fields, list) and fields else [None]
