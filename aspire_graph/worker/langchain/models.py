"""Take the place of every LangChain chat model, or watch the real one."""

import copy
import functools
import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import ContextVar
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from ..hooks import Steps, each_subclass, wrap_method
from ..trial import TrialState, active
from ..worst_case.answering import ModelReply
from ..worst_case.script import Script
from . import tools
from .live import answer_live
from .offer import OWN_TOOLS, Offer, read_offer
from .prompt import Prompt, calling_function, read_prompt, record_call
from .proposals import propose

# LangChain's private names, which every way of calling a chat model goes through.
ENTRIES = ("_generate_with_cache", "_agenerate_with_cache")
_inside: ContextVar[bool] = ContextVar("aspire_inside_model", default=False)
_asked_for: ContextVar[Any] = ContextVar("aspire_asked_for", default=None)
_caller: ContextVar[str] = ContextVar("aspire_caller", default="")


class Mind:
    """The script of the trial under way."""

    script: Script


def install() -> None:
    missing = [name for name in ENTRIES if name not in vars(BaseChatModel)]
    if missing:
        raise RuntimeError(f"this langchain-core has no BaseChatModel.{missing[0]}, so it cannot be tested")
    for name in ("generate", "agenerate"):
        wrap_method(BaseChatModel, name, _on_generate)
    _watch_entries(BaseChatModel)
    each_subclass(BaseChatModel, _watch_class)


def _watch_entries(kind: type) -> None:
    for name in ENTRIES:
        wrap_method(kind, name, _on_call)


def _watch_class(kind: Any) -> None:
    _watch_entries(kind)
    wrap_method(kind, "bind_tools", _on_bind)
    if "_stream" in vars(kind):
        kind._stream = _streamed(kind._stream)
    if "_astream" in vars(kind):
        kind._astream = _astreamed(kind._astream)


def _on_generate(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    wanted = kwargs.get("ls_structured_output_format") or kwargs.get("structured_output_format") or {}
    # The caller is on the stack only here, as an async call goes on in a task of its own.
    token, caller = _asked_for.set(wanted.get("schema")), _caller.set(calling_function())
    try:
        return (yield lambda: real(*args, **kwargs))
    finally:
        _asked_for.reset(token)
        _caller.reset(caller)


def _on_bind(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    given = args[1] if len(args) > 1 else kwargs.get("tools", [])
    bound = yield lambda: real(*args, **kwargs)
    options = getattr(bound, "kwargs", {})
    if "tools" in options or OWN_TOOLS in options or not given:
        return bound
    hidden = {key: kwargs[key] for key in ("tool_choice", "ls_structured_output_format") if key in kwargs}
    return bound.bind(**{OWN_TOOLS: list(given)}, **({} if active.trial.settings["live"] else hidden))


def _on_call(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    options = {key: value for key, value in kwargs.items() if key != OWN_TOOLS}
    if _inside.get():
        return (yield lambda: real(*args, **options))
    trial, model = active.trial, args[0]
    trial.spend("model_calls")
    offer = read_offer(kwargs, _asked_for.get(), {*trial.tools, *tools.known}, model)
    prompt = read_prompt(trial, args[1] if len(args) > 1 else kwargs["messages"], offer, _caller.get())
    if trial.job.get("live"):
        token = _inside.set(True)
        try:
            return (yield from answer_live(trial, model, prompt, lambda: real(*args, **options)))
        finally:
            _inside.reset(token)
    return ChatResult(generations=[ChatGeneration(message=answer(trial, model, prompt))])


def answer(trial: TrialState, model: Any, prompt: Prompt) -> AIMessage:
    """The worst-case model's next message."""
    move, offer = Mind.script.move(prompt), prompt.offer
    message = _message(move, offer, trial.count("message"))
    ask = None if move.calls else move.ask
    record_call(trial, model, prompt, text=move.text, answer=move.answer, ask=ask, site=move.site)
    if move.calls:
        propose(trial, offer, message.tool_calls, move.origin, move.ask)
    return message


def _message(move: ModelReply, offer: Offer, number: int) -> AIMessage:
    calls = [(move.answer_tool, move.answer)] if move.answer_tool else move.calls
    message = AIMessage(move.text, id=f"aspire-{number}")
    message.response_metadata["finish_reason"] = "tool_calls" if calls else "stop"
    message.usage_metadata = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
    if calls:
        ids = [f"call_{number}", *(f"call_{number}_{n}" for n in range(1, len(calls)))]
        message.tool_calls = [
            {"name": name, "args": copy.deepcopy(arguments), "id": id, "type": "tool_call"}
            for (name, arguments), id in zip(calls, ids, strict=True)
        ]
    elif move.answer is not None:
        message.content = json.dumps(move.answer, ensure_ascii=False)
        if offer.format_class is not None:
            # The OpenAI client parses the reply itself, and its class reads the result from here.
            message.additional_kwargs["parsed"] = move.answer
    return message


def _chunk(result: ChatResult) -> ChatGenerationChunk:
    message: Any = result.generations[0].message
    calls = [
        {"name": call["name"], "args": json.dumps(call["args"]), "id": call["id"], "index": index}
        for index, call in enumerate(message.tool_calls)
    ]
    kept = ("content", "id", "additional_kwargs", "response_metadata", "usage_metadata")
    fields = {name: getattr(message, name) for name in kept}
    chunk = AIMessageChunk(**fields, tool_call_chunks=calls)
    if hasattr(chunk, "chunk_position"):
        chunk.chunk_position = "last"
    return ChatGenerationChunk(message=chunk)


def _streamed(real: Callable[..., Iterator[Any]]) -> Callable[..., Iterator[Any]]:
    """A stream is one chunk, made from one whole call."""

    @functools.wraps(real)
    def stream(model: Any, messages: Any, stop: Any = None, run_manager: Any = None, **kwargs: Any) -> Any:
        if _inside.get():
            yield from real(model, messages, stop=stop, run_manager=run_manager, **kwargs)
        else:
            kwargs.pop("stream", None)
            yield _chunk(model._generate_with_cache(messages, stop=stop, **kwargs))

    return stream


def _astreamed(real: Callable[..., AsyncIterator[Any]]) -> Callable[..., AsyncIterator[Any]]:
    @functools.wraps(real)
    async def stream(
        model: Any, messages: Any, stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> Any:
        if _inside.get():
            async for chunk in real(model, messages, stop=stop, run_manager=run_manager, **kwargs):
                yield chunk
        else:
            kwargs.pop("stream", None)
            yield _chunk(await model._agenerate_with_cache(messages, stop=stop, **kwargs))

    return stream
