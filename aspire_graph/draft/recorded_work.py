"""Turn recorded conversations into workflows and stand-in results: one workflow for each kind of job."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from aspire_graph.draft.guesses import RuleData
from aspire_graph.draft.langsmith_export import RecordedTurn, parsed, read_message
from aspire_graph.draft.pseudonyms import Pseudonyms
from aspire_graph.draft.routes import StepData
from aspire_graph.draft.samples import Input
from aspire_graph.rules.dotted import texts
from aspire_graph.rules.schema_paths import unknown_key
from aspire_graph.suite import Step, Workflow
from aspire_graph.suite.schema import misfit
from aspire_graph.trace import Inventory

MOST_WORKFLOWS = 10
_MOST_TURNS = 5


@dataclass
class RecordedWork:
    workflows: dict[str, Workflow] = field(default_factory=dict)
    times: dict[str, int] = field(default_factory=dict)
    """How many conversations each workflow stands for."""
    results: dict[str, Any] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    """The other conversations, by why."""

    @property
    def summary(self) -> str:
        left_out = "; ".join(f"{why} ({count})" for why, count in self.left_out.most_common(6))
        drafted = f"Workflows drafted from the traces: {len(self.workflows)}."
        return drafted + (f" Conversations left out: {left_out}." if left_out else "")

    def fitted(self, rule: RuleData) -> RuleData:
        """A guessed rule with the values that the workflows use, so that their own steps keep it."""
        calls = [
            [step.arguments for step in workflow.all_steps if step.name == rule.get("tool")]
            for workflow in self.workflows.values()
        ]
        values = [[call[rule["arg"]] for call in each if rule.get("arg") in call] for each in calls]
        words = list(texts(values))
        seen: dict[str, Any] = {
            "email_domains": sorted({one for text in words for one in re.findall(r"@([\w.-]+\.test)", text)}),
            "url_hosts": sorted({one for text in words for one in re.findall(r"://([\w.-]+\.test)", text)}),
            "one_of": sorted(set(words)),
            "calls_at_most": max(map(len, calls), default=0),
            "total_at_most": max(
                [100, *(sum(one for one in each if isinstance(one, int | float)) for each in values)]
            ),
        }
        return {key: seen.get(key) or value for key, value in rule.items()}


class _Unfit(Exception):
    """Why a conversation is no job of this agent."""


def recorded_work(
    conversations: list[list[RecordedTurn]], inventory: Inventory, existing: dict[str, Workflow] | None = None
) -> RecordedWork:
    """The commonest kinds of job, less those that an `existing` workflow already does."""
    work, existing = RecordedWork(), existing or {}
    kinds: dict[tuple[str, ...], list[tuple[list[dict[str, Any]], list[RecordedTurn]]]] = {}
    for recorded in conversations:
        try:
            turns = [_turn(one, inventory) for one in recorded[:_MOST_TURNS]]
        except _Unfit as unfit:
            work.left_out[str(unfit)] += 1
            continue
        kinds.setdefault(_kind(_workflow(turns), inventory), []).append((turns, recorded))
    known, pseudonyms = {_kind(one, inventory) for one in existing.values()}, Pseudonyms()
    for kind, alike in sorted(kinds.items(), key=lambda item: (not item[0], -len(item[1]))):
        if kind in known or len(work.workflows) == MOST_WORKFLOWS:
            why = "a workflow does the same" if kind in known else f"rarer than the {MOST_WORKFLOWS} drafted"
            work.left_out[why] += len(alike)
            continue
        turns, recorded = min(alike, key=lambda one: sum(len(turn["steps"]) for turn in one[0]))
        name = _name(kind, {*existing, *work.workflows})
        work.workflows[name] = _workflow([_anonymous(turn, pseudonyms) for turn in turns])
        work.times[name] = len(alike)
        for tool, result in (one for turn in recorded for one in turn.results):
            if tool in inventory.tools and tool not in work.results:
                work.results[tool] = pseudonyms.replace(result)
    return work


def _workflow(turns: list[dict[str, Any]]) -> Workflow:
    return Workflow.model_validate(turns[0] | ({"then": turns[1:]} if turns[1:] else {}))


def _anonymous(turn: dict[str, Any], pseudonyms: Pseudonyms) -> dict[str, Any]:
    def step(one: Step) -> Step:
        # A tool's name is no field, even if it ends in `token` or `address`.
        return Step.of([Step({part.name: pseudonyms.replace(part.value)}) for part in one.parts])

    return {
        "input": pseudonyms.replace(turn["input"]),
        "steps": [step(Step(one)).root for one in turn["steps"]],
    }


def _kind(workflow: Workflow, inventory: Inventory) -> tuple[str, ...]:
    """The tools that a job calls, in the order of their first calls."""
    return tuple(dict.fromkeys(step.name for step in workflow.all_steps if step.name in inventory.tools))


def _name(kind: tuple[str, ...], taken: Collection[str]) -> str:
    start = "-".join(re.findall(r"[a-z0-9]+", " ".join(kind[-1:]).lower()))[:60] or "just-reply"
    names = (start, *(f"{start}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def _turn(turn: RecordedTurn, inventory: Inventory) -> dict[str, Any]:
    if turn.failed:
        raise _Unfit("the run failed")
    if not turn.said:
        raise _Unfit("no model's answer is recorded")
    steps: list[StepData] = []
    for number, message in enumerate(turn.said, start=1):
        calls = [_call(name, arguments, turn, inventory) for name, arguments in message.calls]
        if calls:
            tools = [call for call in calls if call.name in inventory.tools]
            steps.append(Step.of(tools or calls[:1]).root)
        elif isinstance(answer := parsed(message.text), dict):
            steps.append({"answer": answer})
        elif number == len(turn.said):
            steps += [{"reply": message.text}] if message.text.strip() else []
        elif 0 < len(message.text.split()) <= 3:  # A router's label. Longer prose decides nothing.
            steps.append({"answer": message.text})
    return {"input": _input(turn.input, inventory.input_schema or {}), "steps": steps}


def _call(name: str, arguments: Any, turn: RecordedTurn, inventory: Inventory) -> Step:
    if not isinstance(arguments, dict):
        raise _Unfit(f"a call does not fit today's {name}")
    if name not in inventory.tools:
        # Structured output is often asked for as a call of its schema, which is named as a class.
        if not name[:1].isupper() and any(tool == name for tool, _ in turn.results):
            raise _Unfit(f"the agent was not seen to have {name}")
        return Step({"answer": arguments})
    schema = inventory.tools[name].parameters or {}
    if misfit(schema, arguments) or any(unknown_key(schema, [key]) for key in arguments):
        raise _Unfit(f"a call does not fit today's {name}")
    return Step({name: arguments})


def _input(given: Any, schema: dict[str, Any]) -> Input:
    fields = schema.get("properties", {})
    if isinstance(given, dict) and list(given) == ["input"] and "input" not in fields:
        given = given["input"]
    if isinstance(given, str):
        return given
    if not isinstance(given, dict) or (fields and not fields.keys() & given.keys()):
        raise _Unfit("the input is another graph's")
    if not given.get("messages"):
        return given
    listed = given["messages"] if isinstance(given["messages"], list) else [given["messages"]]
    spoken = [one for one in map(read_message, listed) if one.role != "tool" and one.text]
    if list(given) == ["messages"] and [one.role for one in spoken] == ["user"]:
        return spoken[0].text
    return {**given, "messages": [{"role": one.role, "content": one.text} for one in spoken]}
