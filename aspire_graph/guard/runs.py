"""Find the thread that the running code belongs to. Its facts come from the run's config or context."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..worker.values import plain
from .enforcement import Enforcement
from .memory import CheckpointMemory, MappingMemory, Memory
from .thread import Approver, Called, GuardedThread, entered

USER_INPUT = "user_input"
# LangGraph has no public name for these. Tests pin them.
CHECKPOINTER, RUNTIME = "__pregel_checkpointer", "__pregel_runtime"


def run_settings(config: Mapping[str, Any] | None = None) -> Mapping[str, Any]:
    """The `configurable` of the LangChain run under way, if there is one."""
    if config is None and (module := sys.modules.get("langchain_core.runnables.config")):
        config = module.var_child_runnable_config.get()
    return (config or {}).get("configurable") or {}


def open_thread(
    enforcement: Enforcement,
    thread_id: Any,
    facts: Mapping[str, Any],
    inputs: Sequence[Any],
    *,
    saver: Any = None,
    awaited: bool = False,
    approver: Approver | None = None,
    called: Sequence[Called] = (),
    around: Memory | None = None,
) -> GuardedThread:
    """`around` is the memory of a thread that this one runs inside, whose tenant it keeps."""
    # A fact that is null is not known. It must not equal a field that happens to be null too.
    session = {name: plain(value) for name, value in facts.items() if value is not None}
    thread_id = None if thread_id in (None, "") else str(thread_id)
    tenant = around.tenant if around else session.get(enforcement.tenant)
    memory: Memory | None = None
    if thread_id and saver:
        memory = CheckpointMemory(thread_id, tenant, saver, awaited=awaited)
    elif thread_id:
        memory = MappingMemory(thread_id, tenant, enforcement.records)
    return GuardedThread(enforcement, thread_id, session, inputs, memory, approver, called)


def entered_thread(enforcement: Enforcement) -> GuardedThread | None:
    return next((one for one in reversed(entered.get()) if one.enforcement is enforcement), None)


def thread_of_run(
    enforcement: Enforcement,
    *,
    awaited: bool,
    config: Mapping[str, Any] | None = None,
    context: Any = None,
    said: Sequence[str] = (),
    messages: Sequence[Any] = (),
) -> GuardedThread:
    """`messages` are those of the graph's state, and `said` is what is known to be the user's."""
    settings, outer = run_settings(config), entered_thread(enforcement)
    if context is None:
        context = getattr(settings.get(RUNTIME), "context", None)

    def fact(name: str) -> Any:
        value = context.get(name) if isinstance(context, Mapping) else getattr(context, name, None)
        return settings.get(name) if value is None else value

    # A tool may pass what the model chose to a graph that it starts, so the outer thread wins.
    facts = {name: fact(name) for name in enforcement.session_names} | (outer.session if outer else {})
    if (given := fact(USER_INPUT)) is not None:
        said = [plain(given)]
    elif outer:
        said = outer.inputs
    # What an inner graph takes for the user's message, a model or a node may have written.
    elif "|" in settings.get("checkpoint_ns", "") or not enforcement.book.input_is_trusted:
        said = ()
    saver, thread_id = settings.get(CHECKPOINTER), settings.get("thread_id")
    approver = outer.approver if outer else None
    called, around = list(outer.called if outer else ()), outer.memory if outer else None
    if messages:
        from .messages import tools_called

        called.append(partial(tools_called, messages))
    if outer and around:
        # A graph that a tool starts under an id of its own still spends from the thread around it.
        thread_id, saver = outer.thread_id, getattr(around, "saver", None)
    return open_thread(
        enforcement,
        thread_id,
        facts,
        said,
        saver=saver,
        awaited=awaited,
        approver=approver,
        called=called,
        around=around,
    )
