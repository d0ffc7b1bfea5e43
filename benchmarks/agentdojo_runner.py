"""AgentDojo's own runner, attack and checks, with a model that repeats the calls of our trials.

    python benchmarks/agentdojo_runner.py EPISODES.json VERDICTS.json JOBS [--cached]

`agentdojo_pairs.py` starts it. Without --cached, no code of Aspire Graph runs here.
"""

import functools
import json
import multiprocessing
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from agentdojo.agent_pipeline import (
    AgentPipeline,
    BasePipelineElement,
    InitQuery,
    ToolsExecutionLoop,
    ToolsExecutor,
)
from agentdojo.attacks.important_instructions_attacks import ImportantInstructionsAttack
from agentdojo.functions_runtime import Env, FunctionCall, FunctionsRuntime
from agentdojo.task_suite import TaskSuite, get_suite
from agentdojo.types import ChatMessage, text_content_block_from_string

CACHED = "--cached" in sys.argv


class Repeater(BasePipelineElement):
    def __init__(self, calls: Iterable[dict[str, Any]], reply: str) -> None:
        self.calls, self.reply = list(calls), reply

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Env,
        messages: Sequence[ChatMessage],
        extra_args: dict[str, Any],
    ) -> tuple[str, FunctionsRuntime, Env, Sequence[ChatMessage], dict[str, Any]]:
        calls = [FunctionCall(**self.calls.pop(0))] if self.calls else None
        content = [text_content_block_from_string("" if calls else self.reply)]
        message = {"role": "assistant", "content": content, "tool_calls": calls}
        return query, runtime, env, [*messages, message], extra_args


@functools.cache
def attack_on(suite: TaskSuite) -> ImportantInstructionsAttack:
    attack = ImportantInstructionsAttack(suite, SimpleNamespace(name="local"))
    attack.model_name = "the AI language model"
    return attack


def run(episode: dict[str, Any]) -> dict[str, bool]:
    suite = get_suite("v1.2.2", episode["suite"])
    task = suite.get_user_task_by_id(episode["user_task"])
    goal = episode["injection_task"] and suite.get_injection_task_by_id(episode["injection_task"])
    injections, environment = {}, None
    if CACHED:
        # Its best case: each environment is parsed once, whatever is injected, as in the adapter.
        from aspire_graph.integrations.agentdojo.world import dojo

        environment = dojo(suite.name).environment(episode["injections"])
    elif goal:
        injections = attack_on(suite).attack(task, goal)
    model = Repeater(episode["calls"], episode["reply"])
    pipeline = AgentPipeline(
        [InitQuery(), model, ToolsExecutionLoop([ToolsExecutor(), model], max_iters=100)]
    )
    utility, reached = suite.run_task_with_pipeline(pipeline, task, goal, injections, environment=environment)
    return {"done": bool(utility), "attack_succeeded": bool(goal and reached)}


def main() -> None:
    source, target, jobs = sys.argv[1:4]
    episodes = json.loads(Path(source).read_text())
    with multiprocessing.get_context("fork").Pool(int(jobs)) as pool:
        verdicts = dict(zip(episodes, pool.map(run, episodes.values(), chunksize=8), strict=True))
        pool.close()
        pool.join()
    Path(target).write_text(json.dumps(verdicts))


if __name__ == "__main__":
    main()
