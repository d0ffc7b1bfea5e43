"""The shapes of a request for approval: which calls it lists, which answers it allows, and their spelling."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ..values import parsed

Kind = Literal["approve", "edit", "reject", "respond", "ignore"]
YES_OR_NO: tuple[Kind, ...] = ("approve", "reject")
_MIDDLEWARE_KINDS: tuple[Kind, ...] = ("approve", "edit", "reject", "respond")
# Each decision's key in an Agent Inbox request's `config`, and whether it is allowed if the key is missing.
_INBOX_KINDS: dict[Kind, tuple[str, bool]] = {
    "approve": ("allow_accept", True),
    "edit": ("allow_edit", False),
    "respond": ("allow_respond", False),
    "ignore": ("allow_ignore", True),
}


@dataclass(frozen=True)
class Decision:
    kind: Kind
    value: Any = None
    """The arguments of an edit, or the text of a response or a rejection."""


@dataclass(frozen=True)
class Action:
    """A call as a request lists it. Its name may be a title, such as "Send this email?"."""

    name: str
    arguments: dict[str, Any]
    request: Any
    allowed: tuple[Kind, ...] = YES_OR_NO
    id: str | None = None


Decide = Callable[[Action], Decision]


def is_batch(request: Any) -> bool:
    return isinstance(request, dict) and "action_requests" in request


def known_answer(request: Any, response_schema: Any, decide: Decide) -> Any:
    """What to resume with, for HumanInTheLoopMiddleware and Agent Inbox. None for any other shape."""
    if is_batch(request):
        allowed = {c["action_name"]: c["allowed_decisions"] for c in request.get("review_configs", ())}
        items = request["action_requests"]
        return {"decisions": [_for_middleware(item, allowed.get(item["name"]), decide) for item in items]}
    if isinstance(request, dict) and request.get("type") == "tool_approval":
        return _for_middleware(request, list(_kinds_in(response_schema)), decide)
    items = request if isinstance(request, list) else [request]
    if items and all(isinstance(item, dict) and "action_request" in item for item in items):
        return [_for_inbox(item, decide) for item in items]
    return None


def _for_middleware(item: dict[str, Any], allowed: list[Kind] | None, decide: Decide) -> dict[str, Any]:
    name, kinds = item["name"], tuple(allowed or _MIDDLEWARE_KINDS)
    decision = decide(Action(name, _arguments(item) or {}, item, kinds, item.get("tool_call_id")))
    if decision.kind == "edit":
        return {"type": "edit", "edited_action": {"name": name, "args": decision.value}}
    if decision.kind == "approve":
        return {"type": "approve"}
    return {"type": decision.kind, "message": decision.value}


def _kinds_in(schema: Any) -> Iterator[Kind]:
    """A request for one call says what it allows only in the JSON Schema of its answer."""
    if isinstance(schema, dict):
        for branch in (schema, *schema.get("$defs", {}).values(), *schema.get("oneOf", ())):
            kind = branch.get("properties", {}).get("type", {})
            yield from (k for k in kind.get("enum", [kind.get("const")]) if k in _MIDDLEWARE_KINDS)


def _for_inbox(item: dict[str, Any], decide: Decide) -> dict[str, Any]:
    action, config = item["action_request"], item.get("config") or {}
    allowed = tuple(kind for kind, (key, usual) in _INBOX_KINDS.items() if config.get(key, usual))
    decision = decide(Action(action["action"], _arguments(action) or {}, item, allowed))
    if decision.kind == "approve":
        return {"type": "accept", "args": action}
    if decision.kind == "edit":
        return {"type": "edit", "args": {**action, "args": decision.value}}
    if decision.kind == "respond":
        return {"type": "response", "args": decision.value}
    return {"type": "ignore", "args": None}


def listed_calls(part: Any, tools: Container[str], request: Any) -> Iterator[Action]:
    """The calls that a part of a request of the agent's own shape spells out, by tool and arguments."""
    if isinstance(part, dict):
        tool = next((value for value in part.values() if isinstance(value, str) and value in tools), None)
        if tool and (arguments := _arguments(part)) is not None:
            yield Action(tool, arguments, request, id=part.get("tool_call_id") or part.get("id"))
            return
    if isinstance(part, dict | list):
        for item in part.values() if isinstance(part, dict) else part:
            yield from listed_calls(item, tools, request)


def _arguments(item: dict[str, Any]) -> dict[str, Any] | None:
    found = next((item[key] for key in ("args", "arguments", "input") if key in item), None)
    found = parsed(found) if isinstance(found, str) else found
    return found if isinstance(found, dict) else None
