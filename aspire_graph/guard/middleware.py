"""The guard as middleware for `create_agent`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Any

from langchain.agents.middleware.types import AgentMiddleware, AgentState, PrivateStateAttr
from langchain_core.messages import AIMessage, HumanMessage
from typing_extensions import NotRequired

from ..worker.steps import Steps, adrive, drive
from .enforcement import Enforcement
from .messages import clean_message, is_from_user, messages_in, text_in
from .rulings import DeniedByGuard
from .runs import thread_of_run
from .tool_calls import handle_call

_MOST_INPUTS = 50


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
        thread = thread_of_run(self._enforcement, awaited=awaited, context=context, said=said)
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

    def before_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        new = list(takewhile(lambda one: isinstance(one, HumanMessage), reversed(state["messages"])))
        said = "\n".join(text_in(message) for message in reversed(new) if is_from_user(message))
        return {"guard_inputs": [*state.get("guard_inputs", ()), said][-_MOST_INPUTS:]}

    async def abefore_agent(self, state: Any, runtime: Any) -> dict[str, Any]:
        return self.before_agent(state, runtime)
