"""The value that a LangChain tool returned. One that is not JSON reaches its message only as a repr."""

import functools
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool

ORIGINAL = "__aspire_original__"
"""On a watched copy of a tool: the tool. The gate's worker reads this, so the name must stay."""
_ENTRIES = ("invoke", "ainvoke", "run", "arun")


class ReturnedValue:
    """For one call."""

    def __init__(self) -> None:
        self._values: list[Any] = []

    def watching(self, tool: Any) -> Any:
        """A copy that runs the tool's own body, so that what the tool keeps on itself stays there."""
        if not isinstance(tool, BaseTool) or any(
            not getattr(type(tool), name).__module__.startswith("langchain_core.") for name in _ENTRIES
        ):
            # An `invoke` of its own would run on the copy.
            return tool

        def keep(value: Any) -> Any:
            is_pair = tool.response_format == "content_and_artifact" and isinstance(value, tuple)
            self._values = list(value[:1]) if is_pair else [value]
            return value

        @functools.wraps(tool._run)
        def run(*args: Any, **kwargs: Any) -> Any:
            return keep(tool._run(*args, **kwargs))

        @functools.wraps(tool._arun)
        async def arun(*args: Any, **kwargs: Any) -> Any:
            return keep(await tool._arun(*args, **kwargs))

        copy = tool.model_copy()
        vars(copy).update({"_run": run, "_arun": arun, ORIGINAL: tool})
        return copy

    def behind(self, result: Any) -> Any:
        """The value, if the result is a message of nothing but its repr. Else the result itself."""
        if isinstance(result, ToolMessage) and result.status != "error":
            for value in self._values:
                if not isinstance(value, str) and result.content == str(value):
                    return value
        return result
