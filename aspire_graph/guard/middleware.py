"""The guard as middleware for `create_agent`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from langchain.agents.middleware.types import AgentMiddleware, AgentState, PrivateStateAttr
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from typing_extensions import NotRequired

from ..worker.steps import Steps, adrive, drive
from .caller import MOST_INPUTS, recognised, users_words
from .enforcement import Enforcement
from .messages import clean_message, messages_in
from .rulings import DeniedByGuard
from .runs import thread_of_run
from .tool_calls import handle_call


class GuardMiddleware(AgentMiddleware[Any, Any]):
    def __init__(self, enforcement: Enforcement) -> None:
        super().__init__()
        self._enforcement = enforcement

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return drive(self._tool_call(request, handler, awaited=False))

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return await adrive(self._tool_call(request, handler, awaited=True))

    def wrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return drive(self._model_call(request, handler, awaited=False))

    async def awrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return await adrive(self._model_call(request, handler, awaited=True))

    def _tool_call(self, request: Any, handler: Callable[[Any], Any], *, awaited: bool) -> Steps:
        messages, said = messages_in(request.state), request.state.get("guard_inputs", ())
        return handle_call(self._enforcement, request, handler, awaited=awaited, messages=messages, said=said)

    def _model_call(self, request: Any, handler: Callable[[Any], Any], *, awaited: bool) -> Steps:
        """Here the model's words are cleaned before they are in the graph's state or its updates."""
        response = yield lambda: handler(request)
        if not self._enforcement.checks_replies:
            return response
        said, context = request.state.get("guard_inputs", ()), request.runtime.context
        thread = thread_of_run(
            self._enforcement,
            awaited=awaited,
            context=context,
            said=said,
            messages=messages_in(request.state),
        )
        if response.structured_response is not None:
            # Nothing can stand in for a value of the caller's own schema.
            ruling = yield from thread.check_output("structured_response", response.structured_response)
            if not ruling:
                raise DeniedByGuard(ruling)
        messages = []
        for message in response.result:
            is_reply = isinstance(message, AIMessage)
            messages.append((yield from clean_message(thread, message)) if is_reply else message)
        return replace(response, result=messages)


class _StateWithInputs(AgentState[Any]):
    guard_inputs: NotRequired[Annotated[list[str], PrivateStateAttr]]


class InputGuardMiddleware(GuardMiddleware):
    """Also notes what the user says as each run starts. Later, tools and middleware add messages too."""

    state_schema = _StateWithInputs

    def before_agent(self, state: Any, runtime: Any, config: RunnableConfig | None = None) -> Any:
        return drive(self._note_input(state, runtime, config or {}, awaited=False))

    async def abefore_agent(self, state: Any, runtime: Any, config: RunnableConfig | None = None) -> Any:
        return await adrive(self._note_input(state, runtime, config or {}, awaited=True))

    def _note_input(self, state: Any, runtime: Any, config: RunnableConfig, *, awaited: bool) -> Steps:
        history, request = users_words(config)
        thread = thread_of_run(
            self._enforcement, awaited=awaited, config=config, context=runtime.context, said=[request]
        )
        # The thread has other inputs where this run's are not trusted, as in a graph that a tool starts.
        is_trusted = list(thread.inputs) == [request]
        earlier = (yield from recognised(thread, history, request)) if is_trusted else []
        return {"guard_inputs": [*state.get("guard_inputs", ()), *earlier, request][-MOST_INPUTS:]}
