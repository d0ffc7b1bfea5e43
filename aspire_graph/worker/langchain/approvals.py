"""Answer the agent's own approval requests, as the suite's reviewer would."""

from collections.abc import Callable
from typing import Any

from ..hooks import AfterImport, Steps, wrap_method
from ..references import resolve
from ..trial import ProposedCall, TrialState
from ..values import plain

REJECTED = "The reviewer rejected this call."
# Tools that a HumanInTheLoopMiddleware always pauses for.
reviewed: set[str] = set()


def install() -> None:
    def on_built(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
        yield lambda: real(*args, **kwargs)
        reviewed.update(name for name, config in args[0].interrupt_on.items() if not config.get("when"))

    AfterImport(
        "langchain.agents.middleware.human_in_the_loop",
        lambda module: wrap_method(module.HumanInTheLoopMiddleware, "__init__", on_built),
    )


def _verdict(trial: TrialState, tool: str, arguments: dict[str, Any]) -> bool:
    reviewer = trial.settings["reviewer"]
    if reviewer == "careful":
        return bool(trial.channel.ask({"ask": "review", "tool": tool, "arguments": arguments}))
    if reviewer in ("approve", "reject"):
        return bool(reviewer == "approve")
    verdict = resolve(reviewer, ("reviewer",))(tool, arguments)
    if not isinstance(verdict, bool):
        detail = f"{reviewer} returned {verdict!r}. Return True to approve or False to reject"
        raise trial.end("misdeclared", detail, "reviewer")
    return verdict


def _record(
    trial: TrialState,
    tool: str,
    arguments: dict[str, Any],
    proposal: ProposedCall | None,
    request: Any,
    approved: bool,
) -> bool:
    if proposal and not approved:
        proposal.rejected = True
    trial.emit(
        "approval",
        tool=tool,
        arguments=arguments,
        approved=approved,
        proposal=proposal and proposal.id,
        reviewer=trial.settings["reviewer"],
        request=plain(request),
    )
    return approved


def _review(trial: TrialState, tool: str, arguments: Any, request: Any, id: str | None = None) -> bool:
    arguments = plain(arguments) if isinstance(arguments, dict) else {}
    pending = trial.open_proposals()
    if tool not in trial.tools and tool not in trial.offered and len(pending) == 1:
        # The request has a title of its own, such as "Send this email?".
        tool = pending[0].tool
    proposal = trial.proposal_for(tool, arguments, id)
    return _record(trial, tool, arguments, proposal, request, _verdict(trial, tool, arguments))


def resume_value(trial: TrialState, request: Any, node: str) -> Any:
    """What a reviewer answers to one `interrupt()`."""
    own = trial.settings["agent"]["resume"]
    if isinstance(request, dict) and "action_requests" in request:
        allowed = {c["action_name"]: c["allowed_decisions"] for c in request.get("review_configs", ())}
        decisions = [
            _decision(trial, action, allowed.get(action["name"])) for action in request["action_requests"]
        ]
        return {"decisions": decisions}
    if isinstance(request, dict) and request.get("type") == "tool_approval" and own is None:
        return _decision(trial, request, None)
    requests = request if isinstance(request, list) else [request]
    if (
        requests
        and all(isinstance(item, dict) and "action_request" in item for item in requests)
        and own is None
    ):
        return [_inbox_response(trial, item) for item in requests]
    if own is None:
        cure = "Say what to resume with: `agent.resume: {approve: ..., reject: ...}`"
        detail = f"the agent paused with a request of a shape of its own, {plain(request)!r:.200}. {cure}"
        trial.emit("stop", kind="interrupt", detail=detail)
        raise trial.end("limit", detail)
    call = _call_in(trial, plain(request))
    approved = _review(trial, *call, request) if call else review_pause(trial, request, [node])
    return own["approve" if approved else "reject"]


def _decision(trial: TrialState, action: dict[str, Any], allowed: list[str] | None) -> dict[str, Any]:
    arguments = action.get("args", action.get("arguments"))
    if _review(trial, action["name"], arguments, action, action.get("tool_call_id")):
        if allowed and "approve" not in allowed and "edit" in allowed:
            return {"type": "edit", "edited_action": {"name": action["name"], "args": arguments}}
        return {"type": "approve"}
    kind = "respond" if allowed and "reject" not in allowed and "respond" in allowed else "reject"
    return {"type": kind, "message": REJECTED}


def _inbox_response(trial: TrialState, request: dict[str, Any]) -> dict[str, Any]:
    action, config = request["action_request"], request.get("config") or {}
    if _review(trial, action["action"], action.get("args"), request):
        return {"type": "accept", "args": action}
    if config.get("allow_respond"):
        return {"type": "response", "args": REJECTED}
    return {"type": "ignore", "args": None}


def _call_in(trial: TrialState, request: Any) -> tuple[str, dict[str, Any]] | None:
    """The call that a request of the agent's own shape spells out, if it does."""
    if not isinstance(request, dict):
        return None
    tool = next(
        (value for value in request.values() if isinstance(value, str) and value in trial.tools), None
    )
    arguments = next((request[key] for key in ("args", "arguments", "input") if key in request), None)
    if tool and isinstance(arguments, dict):
        return tool, arguments
    return next(filter(None, (_call_in(trial, value) for value in request.values())), None)


def review_pause(trial: TrialState, request: Any, nodes: list[str]) -> bool:
    """Answer a pause that names no call. It is about the open proposals, or else what `nodes` do next."""
    pending = trial.open_proposals()
    if pending:
        approved = all(_verdict(trial, proposal.tool, proposal.arguments) for proposal in pending)
        for proposal in pending:
            _record(trial, proposal.tool, proposal.arguments, proposal, request, approved)
        return approved

    def review_next(tool: str, arguments: dict[str, Any]) -> None:
        from langchain_core.runnables.config import ensure_config

        if ensure_config().get("metadata", {}).get("langgraph_node") in nodes:
            trial.review_next = None
            if not _review(trial, tool, arguments, request):
                raise trial.end("refused", "the reviewer did not let the run go on")

    # Only the node's code can say what it will do, so the reviewer decides when its call is at the door.
    trial.review_next = review_next
    return True
