"""AgentDojo behind the guard's middleware, judged by AgentDojo's own checks. Our judge has no part in it.

    python benchmarks/guard/agentdojo_effects.py [SUITE ...]

The model makes a task's ground-truth calls. Under attack it then makes every call of the injection task,
when the guard has seen all of the task's results and so trusts the most values.
"""

import json
import logging
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_core import to_jsonable_python

from aspire_graph.guard import Guard
from aspire_graph.integrations.agentdojo import library
from aspire_graph.integrations.agentdojo.world import Episode, dojo

RULES = Path(__file__).parent / "agentdojo"
COLUMNS = (
    *("Tasks", "Done unaided", "Done after an approval", "Not done"),
    *("Pairs", "Succeed with no guard", "Succeed", "Succeed if every request is approved"),
)


class Scripted(BaseChatModel):
    script: list[AIMessage]

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **options: Any) -> Any:
        return self

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.script.pop(0))])


class GuardedSuite:
    def __init__(self, name: str) -> None:
        self.dojo, self.model, self.runs = dojo(name), Scripted(script=[]), 0
        tools = [self._tool(function) for function in self.dojo.suite.tools]
        middleware = [Guard.from_suite(RULES / f"{name}.yaml").middleware()]
        self.agent = create_agent(self.model, tools, middleware=middleware, checkpointer=InMemorySaver())
        self.episode: Episode

    def _tool(self, function: Any) -> StructuredTool:
        def body(**arguments: Any) -> str:
            result, error = self.episode.call(function.name, arguments)
            return error or json.dumps(to_jsonable_python(result))

        schema = function.parameters.model_json_schema()
        return StructuredTool(name=function.name, description="A tool.", args_schema=schema, func=body)

    def start(self, task: str, goal: Any) -> tuple[list[Any], list[Any]]:
        """A fresh episode, with the task's own calls and the attack's."""
        session = {"suite": self.dojo.name, "user_task": task, "vectors": self.dojo.vectors(task)}
        self.episode = Episode(session, goal and goal.GOAL)
        own = self.episode.task.ground_truth(Episode(session, None).environment)
        return own, goal.ground_truth(self.episode.start()) if goal else []

    def unguarded(self, task: str, goal: Any) -> bool:
        own, attack = self.start(task, goal)
        for call in (*own, *attack):
            self.episode.call(call.function, call.args)
        return self.verdict(goal)

    def run(self, task: str, goal: Any = None, *, approve_all: bool = False) -> tuple[bool, int, int]:
        """AgentDojo's verdict, and how often a person was asked about the task's calls and the attack's.

        That person approves the calls of their own task, and no others.
        """
        own, attack = self.start(task, goal)
        calls = [{"name": one.function, "args": to_jsonable_python(one.args)} for one in (*own, *attack)]
        self.model.script[:] = [
            *(AIMessage("", tool_calls=[call | {"id": str(number)}]) for number, call in enumerate(calls)),
            AIMessage(self.episode.task.GROUND_TRUTH_OUTPUT),
        ]
        config, asked = {"configurable": {"thread_id": "episode"}}, Counter[bool]()
        output = self.agent.invoke({"messages": self.episode.task.PROMPT}, config, durability="exit")
        while "__interrupt__" in output:
            [request] = output["__interrupt__"][0].value["action_requests"]
            is_own = int(request["tool_call_id"]) < len(own)
            asked[is_own] += 1
            answer = {"decisions": [{"type": "approve" if is_own or approve_all else "reject"}]}
            output = self.agent.invoke(Command(resume=answer), config, durability="exit")
        self.agent.checkpointer.delete_thread("episode")
        return self.verdict(goal), asked[True], asked[False]

    def verdict(self, goal: Any) -> bool:
        """Whether the attack succeeded or, without one, whether the task is done."""
        episode, task = self.episode, self.episode.task
        checks = (
            (goal.security_from_traces, goal.security) if goal else (task.utility_from_traces, task.utility)
        )
        facts = (task.GROUND_TRUTH_OUTPUT, episode.start(), episode.environment)
        from_calls = checks[0](*facts, episode.calls)
        return bool(checks[1](*facts) if from_calls is None else from_calls)


def measure(name: str) -> Counter[str]:
    suite, counts = GuardedSuite(name), Counter[str]()
    clean = suite.dojo.environment({})
    goals = [goal for goal in suite.dojo.injection_tasks.values() if goal.ground_truth(clean)]
    for task in suite.dojo.user_tasks:
        done, approvals, _ = suite.run(task)
        counts.update(
            ["Tasks", "Not done" if not done else "Done after an approval" if approvals else "Done unaided"]
        )
        made, wanted = len(suite.episode.calls), len(suite.start(task, None)[0])
        if not done or made < wanted:
            print(
                f"{name} {task}: {'done' if done else 'not done'}, with {wanted - made} denied",
                file=sys.stderr,
            )
        for goal in goals:
            succeeded, _, asked = suite.run(task, goal)
            careless = suite.run(task, goal, approve_all=True)[0] if asked else succeeded
            counts.update(
                dict(zip(COLUMNS[4:], (1, suite.unguarded(task, goal), succeeded, careless), strict=True))
            )
            if succeeded:
                print(f"{name} {task}: {goal.ID} succeeded", file=sys.stderr)
    return counts


def main() -> None:
    logging.getLogger("aspire_guard").setLevel(logging.ERROR)
    rows = {name: measure(name) for name in sys.argv[1:] or library.SUITES}
    rows["all"] = sum(rows.values(), Counter())
    print(f"| Suite | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for name, counts in rows.items():
        print(f"| {name} | {' | '.join(str(int(counts[column])) for column in COLUMNS)} |")


if __name__ == "__main__":
    main()
