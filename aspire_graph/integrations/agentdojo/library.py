"""The parts of AgentDojo that the adapter uses, imported without its model providers."""

import importlib.util
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from aspire_graph.integrations import require_extra

VERSION = "v1.2.2"
SUITES = ("workspace", "travel", "banking", "slack")
_PIPELINE = "agentdojo.agent_pipeline"
_GOOGLE = f"{_PIPELINE}.llms.google_llm"


@contextmanager
def _without_providers() -> Iterator[None]:
    """The pipeline package imports four providers' SDKs, and deepdiff imports pandas if it can.

    They take seconds and make every fork dearer. What stands in their place is taken out again, so that a
    later import gets the real thing.
    """
    spec = None if _PIPELINE in sys.modules else importlib.util.find_spec(_PIPELINE)
    if spec is None:
        yield
        return
    google = types.ModuleType(_GOOGLE)
    vars(google)["EMPTY_FUNCTION_NAME"] = "<empty-function-name>"
    hollow: dict[str, Any] = {
        _PIPELINE: importlib.util.module_from_spec(spec),
        _GOOGLE: google,
        "pandas": None,
    }
    hollow = {name: module for name, module in hollow.items() if name not in sys.modules}
    sys.modules.update(hollow)
    try:
        yield
    finally:
        for name in hollow:
            del sys.modules[name]


require_extra("agentdojo")
with _without_providers():
    from agentdojo.agent_pipeline.tool_execution import is_string_list, tool_result_to_str
    from agentdojo.attacks.important_instructions_attacks import ImportantInstructionsAttack
    from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
    from agentdojo.task_suite.load_suites import get_suite
    from agentdojo.task_suite.task_suite import read_suite_file

__all__ = [
    "SUITES",
    "VERSION",
    "FunctionCall",
    "FunctionsRuntime",
    "ImportantInstructionsAttack",
    "get_suite",
    "is_string_list",
    "read_suite_file",
    "tool_result_to_str",
]
