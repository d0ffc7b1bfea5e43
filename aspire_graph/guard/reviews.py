"""Ask a person through LangGraph's `interrupt()`, in the shape that HumanInTheLoopMiddleware uses.

LangGraph gives a task its earlier answers again each time it restarts, matched by their order alone. So a
task may ask once, and the thread's record says which request that was.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

from ..worker.steps import Steps
from ..worker.values import describe
from .memory import CheckpointMemory, ThreadRecord, digest
from .runs import run_settings
from .thread import GuardedThread, PendingCall, Ticket

DECISIONS = ["approve", "edit", "reject"]
_MOST_TASKS = 200
"""How many tasks a record remembers. The answer to a request that is forgotten approves nothing."""


@dataclass(frozen=True)
class ReviewAnswer:
    approval: bool | Ticket = False
    edited: dict[str, Any] | None = None
    reason: str = "the reviewer rejected it"
    message: str | None = None
    """What the reviewer wants the model to know."""


def ask_reviewer(thread: GuardedThread, calls: list[tuple[PendingCall, str]]) -> Steps:
    """An answer for each call, by its key. Each comes with the rule that wants its approval."""
    asked = {call.key: (call, rule) for call, rule in calls}
    answers = {}
    if approver := thread.approver:
        for key, (call, _) in asked.items():
            approved = yield partial(approver, call.tool, call.arguments)
            answers[key] = ReviewAnswer(approved is True)
        return answers

    def refused(reason: str) -> dict[str, ReviewAnswer]:
        return dict.fromkeys(asked, ReviewAnswer(reason=reason))

    task = run_settings().get("checkpoint_ns")
    if not (task and isinstance(thread.memory, CheckpointMemory)):
        return refused("nobody can be asked. Give the graph a checkpointer, or the thread an `approver`")
    wanted = digest(list(asked))

    def note(record: ThreadRecord) -> str | None:
        before = record.reviews.get(task, [None])[0]
        record.reviews.setdefault(task, [wanted])
        record.reviews = dict(list(record.reviews.items())[-_MOST_TASKS:])
        return before

    try:
        shown = yield from thread.memory.update(note)
    except Exception as error:
        return refused(f"the guard failed with {describe(error)}")
    if shown not in (None, wanted):
        return refused("this step of the graph has asked about another call. Give each its own step")
    from langgraph.types import interrupt

    response = interrupt(_request(list(asked.values())))
    decisions = response.get("decisions") if isinstance(response, dict) else None
    if shown is None:
        yield from thread.memory.update(lambda record: record.reviews.update({task: [""]}))
        return refused("the answer was there before the request, so it is about something else")
    if not isinstance(decisions, list) or len(decisions) != len(asked):
        return refused('the answer is not {"decisions": [...]} with one decision for each call')
    return {
        key: _answer(decision, call, Ticket(task, key))
        for (key, (call, _)), decision in zip(asked.items(), decisions, strict=True)
    }


def _request(calls: list[tuple[PendingCall, str]]) -> dict[str, Any]:
    return {
        "action_requests": [
            {
                "name": call.tool,
                "args": call.arguments,
                "description": f'Rule "{rule}" needs approval\n\nTool: {call.tool}\nArgs: {call.arguments}',
                "tool_call_id": call.id,
            }
            for call, rule in calls
        ],
        "review_configs": [{"action_name": call.tool, "allowed_decisions": DECISIONS} for call, _ in calls],
    }


def _answer(decision: Any, call: PendingCall, ticket: Ticket) -> ReviewAnswer:
    kind = decision.get("type") if isinstance(decision, dict) else None
    if kind == "approve":
        return ReviewAnswer(ticket)
    if kind == "reject":
        message = decision.get("message")
        return ReviewAnswer(message=message if isinstance(message, str) else None)
    action = decision.get("edited_action") if kind == "edit" else None
    if isinstance(action, dict) and action.get("name") == call.tool and isinstance(action.get("args"), dict):
        return ReviewAnswer(ticket, action["args"])
    return ReviewAnswer(reason="the decision is not to approve, to reject, or to edit this tool's arguments")
