"""The other side of speed.py: a warm `invoke` of an agent, with nothing of Aspire Graph in the process.

Takes the agent and its calls as JSON. For each number on its input, it prints the times of so many episodes.
"""

import importlib
import json
import sys
import time
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult


def main(load: str, text: str, session: dict[str, Any], calls: list[dict[str, Any]]) -> None:
    def generate(model: BaseChatModel, messages: list[BaseMessage], *_: object, **__: object) -> ChatResult:
        step = sum(message.type == "ai" for message in messages)
        made = [{**call, "id": f"call_{step}"} for call in calls[step : step + 1]]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Done.", tool_calls=made))])

    BaseChatModel._generate_with_cache = generate  # type: ignore[method-assign, assignment]
    sys.path.insert(0, ".")
    module, name = load.split(".py:")
    graph = getattr(importlib.import_module(module), name)

    def episode() -> tuple[float, float]:
        wall, cpu = time.perf_counter(), time.process_time()
        output = graph.invoke({"messages": [("user", text)]}, {"configurable": session})
        assert sum(message.type == "tool" for message in output["messages"]) == len(calls)
        return time.perf_counter() - wall, time.process_time() - cpu

    for count in sys.stdin:
        print(json.dumps([episode() for _ in range(int(count))]), flush=True)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
