"""The guard as nodes of a graph of your own: a ToolNode, and a node that checks the reply."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.prebuilt import ToolNode

from ..rules.problems import SuiteError, suggest
from ..worker.steps import Steps, adrive, drive
from .enforcement import Enforcement
from .messages import clean_message, is_from_user, messages_in, users_texts
from .reviews import ReviewAnswer, ask_reviewer
from .runs import thread_of_run
from .schemas import Misfit, parameters_of
from .tool_calls import handle_call, is_left_to_its_function, pending_call

_answers: ContextVar[dict[str, ReviewAnswer] | None] = ContextVar("aspire_guard_answers", default=None)


def _said(enforcement: Enforcement, messages: Sequence[Any]) -> list[str]:
    return users_texts(messages) if enforcement.reads_input else []


class GuardedToolNode(ToolNode):
    """It asks for all of a message's approvals before it runs any call, since a pause restarts the node."""

    def __init__(self, enforcement: Enforcement, tools: Sequence[Any], **options: Any) -> None:
        super().__init__(tools, wrap_tool_call=self._wrap, awrap_tool_call=self._awrap, **options)
        self._enforcement, self._key = enforcement, options.get("messages_key", "messages")
        self._reviewed = {tool for rule in enforcement.rules if rule.needs_approval for tool in rule.tools}
        book = enforcement.book
        for name, tool in self.tools_by_name.items():
            if not (book.knows(name) or enforcement.report_only):
                cure = suggest(name, book.tools, "Declare it there.")
                raise SuiteError(f'guard.tool_node: the suite\'s `tools` lacks "{name}". {cure}')
            if not is_left_to_its_function(enforcement, name):
                enforcement.require_arguments(name, parameters_of(tool))

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        run = super().invoke
        return drive(self._after_review(input, config, lambda: run(input, config, **kwargs), awaited=False))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        run = super().ainvoke
        steps = self._after_review(input, config, lambda: run(input, config, **kwargs), awaited=True)
        return await adrive(steps)

    def _after_review(self, input: Any, config: Any, run: Callable[[], Any], *, awaited: bool) -> Steps:
        calls = self._parse_input(input)[0]
        # A call that was sent by itself has no others to wait for.
        answers = (yield from self._review(calls, input, config, awaited)) if len(calls) > 1 else None
        token = _answers.set(answers)
        try:
            return (yield run)
        finally:
            _answers.reset(token)

    def _review(self, calls: list[Any], input: Any, config: Any, awaited: bool) -> Steps:
        enforcement, messages, asked = self._enforcement, messages_in(input, self._key), []
        if enforcement.report_only:
            return {}
        thread = thread_of_run(
            enforcement, awaited=awaited, config=config, said=_said(enforcement, messages), messages=messages
        )
        for call in calls:
            name = call["name"]
            if name in self._reviewed and not is_left_to_its_function(enforcement, name):
                with suppress(Misfit):
                    pending = pending_call(enforcement, call, self.tools_by_name.get(name), messages)
                    ruling = yield from thread.admit(pending, preview=True)
                    if ruling.outcome == "ask":
                        thread.announce(ruling)
                        asked.append((pending, ruling.rule))
        return (yield from ask_reviewer(thread, asked)) if asked else {}

    def _wrap(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return drive(self._handle(request, handler, awaited=False))

    async def _awrap(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return await adrive(self._handle(request, handler, awaited=True))

    def _handle(self, request: Any, handler: Callable[[Any], Any], *, awaited: bool) -> Steps:
        messages = messages_in(request.state, self._key)
        facts = {"messages": messages, "said": _said(self._enforcement, messages)}
        return handle_call(
            self._enforcement, request, handler, awaited=awaited, answers=_answers.get(), **facts
        )


def reply_node(enforcement: Enforcement, key: str) -> Any:
    def steps(state: Any, config: RunnableConfig, awaited: bool) -> Steps:
        messages = messages_in(state, key)
        if not messages:
            raise ValueError(f'guard.reply_node: the state has no "{key}". Name the key of its messages.')
        thread = thread_of_run(
            enforcement, awaited=awaited, config=config, said=_said(enforcement, messages), messages=messages
        )
        changed = []
        for message in reversed(messages):
            if is_from_user(message):
                break
            if isinstance(message, AIMessage) or message is messages[-1]:
                checked = yield from clean_message(thread, message)
                changed += [checked] if checked is not message else []
        if any(message.id is None for message in changed):
            raise ValueError(f'guard.reply_node cannot replace a message in "{key}". Give it `add_messages`.')
        return {key: changed} if changed else {}

    def check_reply(state: Any, config: RunnableConfig) -> Any:
        return drive(steps(state, config, False))

    async def acheck_reply(state: Any, config: RunnableConfig) -> Any:
        return await adrive(steps(state, config, True))

    return RunnableLambda(check_reply, acheck_reply)
