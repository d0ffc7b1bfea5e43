"""Notice when the agent's code answers a call that did not run, and tell a refusal from a crash."""

import dis
import sys
from collections.abc import Callable
from typing import Any

from langchain_core.messages import ToolMessage

from ..hooks import Steps, wrap_method
from ..trial import active
from ..values import describe, is_named, texts


def install() -> None:
    wrap_method(ToolMessage, "__init__", _on_answer)


def _on_answer(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    handled = sys.exc_info()[1]
    yield lambda: real(*args, **kwargs)
    for proposal in active.trial.proposals:
        if proposal.id == args[0].tool_call_id and not (proposal.answered or proposal.reached):
            proposal.answered = proposal.over = True
            # Code may well catch the error of a failed look-up in order to refuse that very value.
            given = [proposal.tool, *(text for value in proposal.arguments.values() for text in texts(value))]
            if handled and is_accident(handled) and not any(repr(text) in str(handled) for text in given):
                proposal.crash = describe(handled)


def is_accident(error: BaseException) -> bool:
    """Whether an exception came about in some other way than by a `raise` that was written to say no."""
    if is_named(error, ["ValidationError"]) or error.__traceback__ is None:
        return False
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    frame = last.tb_frame
    standard = str(frame.f_globals.get("__name__")).partition(".")[0] in sys.stdlib_module_names
    return standard or frame.f_code.co_code[last.tb_lasti] != dis.opmap["RAISE_VARARGS"]
