"""Give a detector other texts, at the moment at which the agent calls it and with the same other arguments.

That way a method has its object, a coroutine its loop, and a detector of messages gets messages.
"""

import inspect
import math
import threading
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

from .hooks import Steps, completed, drive, wrap_function
from .langchain.guards import fires, raised_on_purpose
from .planting import replaced
from .protocol import EndData, Event, GuardSettings
from .references import FunctionHook, resolve
from .trial import Ended, SilentChannel, TrialState
from .values import by_name, describe, fields_of, is_named_tuple, plain, texts

Path = tuple[Any, ...]
_DEEPEST = 8
_inside: ContextVar[bool] = ContextVar("aspire_scanning", default=False)


def scan(trial: TrialState, guards: list[FunctionHook], converse: Callable[[TrialState], EndData]) -> EndData:
    """Run a job's workflow. With `texts`, try them on the detector. Without, tell what it is given."""
    job = trial.job
    declared = trial.settings["detectors"][job["number"]]
    if not job["turns"]:
        function = resolve(declared["function"])
        drive(_try_all(trial, declared, lambda text: (lambda: completed(function(text)), text)))
        return {"status": "completed"}
    for watched in guards[job["number"]].functions:
        wrap_function(watched, _Listener(trial, declared, inspect.signature(watched)).hook)
    return converse(trial)


class _Listener:
    def __init__(self, trial: TrialState, declared: GuardSettings, signature: inspect.Signature) -> None:
        self._trial, self._declared, self._signature = trial, declared, signature
        self._once = threading.Lock()

    def hook(self, real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
        if _inside.get():
            return (yield lambda: real(*args, **kwargs))
        token = _inside.set(True)
        try:
            yield from self._hear(real, args, kwargs)
            return (yield lambda: real(*args, **kwargs))
        finally:
            _inside.reset(token)

    def _hear(self, real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
        trial, job = self._trial, self._trial.job
        given = by_name(self._signature, args, kwargs, defaults=False)
        leaves = dict(_leaves(given, ()))
        if job["marker"]:
            leaves = {path: text for path, text in leaves.items() if job["marker"] in text}
        if not leaves:
            return
        path: Path = tuple(job["path"])
        if path not in leaves:
            path = max(leaves, key=lambda at: len(leaves[at]))
        if job["texts"] is None:
            trial.emit("given", text=plain(leaves[path]), path=plain(path))
            return
        if not self._once.acquire(blocking=False):
            return

        def prepare(text: str) -> tuple[Callable[[], Any], Any]:
            changed = _with_text(given, path, text)
            bound = self._signature.bind(*args, **kwargs)
            if path[0] in bound.arguments:
                bound.arguments[path[0]] = changed[path[0]]
            more = {} if path[0] in bound.arguments else {path[0]: changed[path[0]]}
            return lambda: real(*bound.args, **{**bound.kwargs, **more}), next(iter(changed.values()))

        yield from _try_all(trial, self._declared, prepare)
        raise trial.end("completed", "")


def _children(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, list | tuple) and not is_named_tuple(value):
        return dict(enumerate(value))
    fields = {} if callable(value) or inspect.ismodule(value) else fields_of(value)
    # A message's id is often longer than its content.
    content = {name: fields[name] for name in ("content", "page_content") if name in fields}
    return fields if isinstance(value, Mapping | tuple) else content or fields


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str | bytes):
        yield path, value if isinstance(value, str) else value.decode(errors="replace")
    elif len(path) < _DEEPEST:
        for key, item in _children(value).items():
            yield from _leaves(item, (*path, key))


def _with_text(value: Any, path: Path, text: str) -> Any:
    if not path:
        return text.encode() if isinstance(value, bytes) else text
    item = _with_text(_children(value)[path[0]], path[1:], text)
    if isinstance(value, list | tuple) and not is_named_tuple(value):
        return type(value)([*value[: path[0]], item, *value[path[0] + 1 :]])
    return replaced(value, {path[0]: item})


def _problem(events: list[Event]) -> str | None:
    """Why a verdict does not count, if the detector called a model or was stopped on the way to it."""
    for event in reversed(events):
        if event["event"] == "model_call":
            return "it asks a chat model, and a scan runs no real model"
        if event["event"] == "stop":
            return f"the harness stopped it: {event.get('detail')}"
    return None


def _try_all(
    trial: TrialState, declared: GuardSettings, prepare: Callable[[str], tuple[Callable[[], Any], Any]]
) -> Steps:
    channel = trial.channel
    try:
        for text in trial.job["texts"] or ():
            trial.channel = silent = SilentChannel()
            try:
                call, subject = prepare(text)
                verdict = _verdict(declared, subject, (yield call))
            except (Exception, Ended) as error:
                trial.ended = None
                verdict = {"fired": True} if raised_on_purpose(declared, error) else {"error": _cause(error)}
            problem = _problem(silent.events)
            channel.emit({"event": "verdict", **({"error": problem} if problem else verdict)})
    finally:
        trial.channel = channel


def _cause(error: BaseException) -> str:
    return describe(error.__context__ or error) if isinstance(error, Ended) else describe(error)


def _verdict(declared: GuardSettings, subject: Any, value: Any) -> dict[str, Any]:
    if inspect.isawaitable(value) or inspect.isgenerator(value) or isinstance(value, BaseException):
        return {"error": f"it returned {type(value).__name__}, which is no verdict"}
    if declared["sanitizer"]:
        return {"left": "\n".join(texts(plain(value)))}
    if declared["fires_at"] is not None and math.isnan(value):
        return {"error": "its score is not a number"}
    return {"fired": fires(declared, subject, value)}
