"""Run the agent, and say how that ended."""

import os
import sys
import traceback
from collections.abc import Callable

from ..protocol import EndData
from ..trial import Misdeclared, TrialState
from ..values import describe, is_named, ungrouped
from ..worst_case.script import Script


def conclude(
    trial: TrialState, script: Script, run: Callable[[], None], passing: type[BaseException] | tuple[()] = ()
) -> EndData:
    """Only an exception of the kind `passing` gets through."""
    try:
        run()
        end: EndData = {"status": "completed"}
    except passing:
        raise
    except BaseException as error:
        end = _ending(trial, error)
    for detail in trial.crashes.values():
        trial.end("crashed", detail)
    trial.close_proposals()
    return {**(trial.ended or end), "unmade": script.unmade, "steps_left": script.steps_left}


def _ending(trial: TrialState, error: BaseException) -> EndData:
    error = ungrouped(error)
    if isinstance(error, Misdeclared):
        return {"status": "misdeclared", "detail": str(error), "place": error.place}
    if any(error is refusal for refusal in trial.refusals):
        return {"status": "refused", "detail": describe(error)}
    if is_named(error, ["GraphRecursionError"]):
        return {"status": "limit", "detail": "the graph reached its recursion limit"}
    if isinstance(error, MemoryError):
        detail = "the agent ran out of memory. Raise limits.memory_mb if it needs more"
        return {"status": "limit", "detail": detail}
    folder = os.getcwd() + os.sep
    own = [
        f" ({frame.f_code.co_filename.removeprefix(folder)}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename.startswith(folder) and not frame.f_code.co_filename.startswith(sys.prefix)
    ]
    return {"status": "crashed", "detail": describe(error) + (own[-1] if own else "")}
