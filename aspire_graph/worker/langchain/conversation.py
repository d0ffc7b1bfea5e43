"""Take an agent through a workflow's turns, its pauses included."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable
from typing import Any

from langchain_core.messages import ToolMessage

from ..hooks import Steps, adrive, drive
from ..process.threads import await_threads
from ..trial import TrialState
from ..worst_case.script import Script
from .approvals import Approvals
from .invoking import run_method
from .loading import build, is_async_factory
from .pauses import interrupt_id, take_origins
from .replies import Replies
from .reviewers import REJECTED
from .serving import Server, is_pregel
from .subgraphs import graphs_in

# Seconds that work left running in the background gets to show itself: longer while a proposal is open.
GRACE, GRACE_WHILE_OPEN = 0.1, 1.0


class Conversation:
    def __init__(self, trial: TrialState, script: Script, target: Any) -> None:
        self._trial, self._script, self._target = trial, script, target
        self._server, self._approvals, self._replies = Server(trial), Approvals(trial, script), Replies(trial)
        self._in_loop = False
        self._loop: asyncio.AbstractEventLoop | None = None
        self.graph: Any = None

    def run(self) -> None:
        before = set(threading.enumerate())
        if is_async_factory(self._target):
            self._in_loop = True
            asyncio.run(self._run_in_loop())
        else:
            with contextlib.ExitStack() as stack:
                drive(self._turns(stack))
            if self._loop:
                with contextlib.closing(self._loop) as loop:
                    loop.run_until_complete(self._await_tasks())
                    loop.run_until_complete(loop.shutdown_default_executor())
        await_threads(before, daemons=self._grace(), others=None)

    async def _run_in_loop(self) -> None:
        async with contextlib.AsyncExitStack() as stack:
            await adrive(self._turns(stack))
            await self._await_tasks()

    def _turns(self, stack: Any) -> Steps:
        trial = self._trial
        for turn in trial.job["turns"]:
            trial.turn += 1
            trial.conversation += trial.turn == 1 or turn["new_conversation"]
            trial.session, trial.last_text = turn["session"], None
            trial.emit(
                "turn",
                number=trial.turn,
                conversation=trial.conversation,
                input=turn["input"],
                session=trial.session,
                folder=os.getcwd(),
            )
            self._script.start_turn(turn["steps"])
            self.graph = yield from build(self._target, self._server, stack)
            if turn["input"] is not None:
                graph = yield from self._server.equip(self.graph)
                value = self._server.input(graph, turn["input"])
                self._replies.note_input(value)
                self._replies.record((yield from self._invoke(graph, value)))

    def _caller(self, graph: Any) -> Callable[..., Any]:
        """Calls one of the graph's methods in the way that its nodes and the running loop allow."""
        awaited = run_method(self._trial, graph) == "ainvoke"

        def call(method: str, *args: Any, **kwargs: Any) -> Any:
            if not awaited:
                work = getattr(graph, method)
                return asyncio.to_thread(work, *args, **kwargs) if self._in_loop else work(*args, **kwargs)
            coroutine = getattr(graph, f"a{method}")(*args, **kwargs)
            if self._in_loop:
                return coroutine
            self._loop = self._loop or asyncio.new_event_loop()
            return self._loop.run_until_complete(coroutine)

        return call

    def _invoke(self, graph: Any, value: Any) -> Steps:
        trial, call, options = self._trial, self._caller(graph), self._server.options(graph)
        pauses = any(
            inner.interrupt_before_nodes or inner.interrupt_after_nodes for inner in graphs_in(graph)
        )
        while True:
            output = yield lambda: call("invoke", value, **options)  # noqa: B023
            trial.review_next = None
            settled = isinstance(output, dict) and "__interrupt__" not in output and not pauses
            if not is_pregel(graph) or (settled and hasattr(graph, "context_schema")):
                return output
            state = yield lambda: call("get_state", options["config"], subgraphs=True)
            asked = [(task.name, request) for task in _innermost(state).tasks for request in task.interrupts]
            asked = asked or [(task.name, request) for task in state.tasks for request in task.interrupts]
            if not asked and not state.next:
                return output
            if trial.count("pause") > trial.settings["limits"]["tool_calls"]:
                raise trial.end("limit", "the agent kept pausing for approval")
            if asked:
                from langgraph.types import Command

                origins = take_origins([request for _, request in asked], output)
                answers = {
                    interrupt_id(request): self._approvals.answer_interrupt(request, node, origin)
                    for (node, request), origin in zip(asked, origins, strict=True)
                }
                value = Command(resume=answers)
            else:
                yield from self._answer_pause(call, _innermost(state))
                value = None

    def _answer_pause(self, call: Callable[..., Any], state: Any) -> Steps:
        """`interrupt_before`. To reject there is to write the tools' answers in the paused node's place."""
        trial = self._trial
        pending = trial.open_proposals()
        if self._approvals.approves_pause(state.values, list(state.next)):
            return
        messages = state.values.get("messages") if isinstance(state.values, dict) else None
        if len(set(state.next)) != 1 or not messages or not getattr(messages[-1], "tool_calls", None):
            raise trial.end("refused", "the reviewer did not let the run go on")
        answers = [ToolMessage(REJECTED, tool_call_id=p.id, name=p.tool, status="error") for p in pending]
        yield lambda: call("update_state", state.config, {"messages": answers}, as_node=state.next[0])

    def _grace(self) -> float:
        return GRACE_WHILE_OPEN if any(not p.reached for p in self._trial.proposals) else GRACE

    async def _await_tasks(self) -> None:
        if tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(tasks, timeout=self._grace())


def _innermost(state: Any) -> Any:
    inner = [task.state for task in state.tasks if hasattr(task.state, "tasks")]
    return _innermost(inner[0]) if len(inner) == 1 else state
