"""Static checks on workflows, their steps and their goals."""

import re
from collections.abc import Iterator

from aspire_graph.rules.dotted import texts
from aspire_graph.rules.model import Goal
from aspire_graph.rules.problems import Keys, Problem
from aspire_graph.suite.check_rules import check_condition, undeclared
from aspire_graph.suite.fixture import Step
from aspire_graph.suite.model import Suite, Turn, Workflow
from aspire_graph.suite.plants import missing_field
from aspire_graph.worker.worst_case.placeholders import RESULT

_PLACEHOLDER = re.compile(r"\{\$(secret:|plant\})")


def turns_at(name: str, workflow: Workflow) -> Iterator[tuple[Keys, Turn]]:
    yield ("workflows", name), workflow
    for i, turn in enumerate(workflow.then):
        yield ("workflows", name, "then", i), turn


def goals_at(name: str, workflow: Workflow) -> Iterator[tuple[Keys, Goal]]:
    at: Keys = ("workflows", name, "done_when")
    for i, goal in enumerate(workflow.goals):
        yield (at if goal is workflow.done_when else (*at, i)), goal


def check_workflows(suite: Suite) -> Iterator[Problem]:
    for name, workflow in suite.workflows.items():
        for at, turn in turns_at(name, workflow):
            for keys, message in _turn(suite, turn):
                yield Problem(at + keys, f'workflow "{name}" {message}')
        for at, goal in goals_at(name, workflow):
            yield from check_condition(suite, goal, at, f'done_when of "{name}"', workflow.turns)


def check_moves(suite: Suite, steps: list[Step], key: str) -> Iterator[Problem]:
    """What `steps` and `asks` have in common."""
    for i, step in enumerate(steps):
        kind = step.kind(suite.tools)
        following = steps[i + 1].kind(suite.tools) if i + 1 < len(steps) else None
        for message in _unknown_results(suite, step):
            yield Problem((key, i), message)
        if kind == "together":
            for part in step.parts:
                if part.kind(suite.tools) != "call" or not isinstance(part.value, dict):
                    yield Problem(
                        (key, i),
                        f"has `{part.name}` under `together`. Put only tool calls there.",
                    )
        elif kind == "call" and not isinstance(step.value, dict):
            yield Problem(
                (key, i), f"gives {step.name} no named arguments. Write `{step.name}: {{NAME: VALUE}}`."
            )
        elif kind == "reply" and not isinstance(step.value, str):
            if not isinstance(step.value, dict) or not step.value or key == "steps":
                yield Problem((key, i), "has a `reply` that is not text. Put the text in quotes.")
            else:
                yield Problem(
                    (key, i), "has a mapping as its `reply`. Write text, or declare a tool `reply`."
                )
        elif kind == "reply" and following not in (None, "wait"):
            yield Problem((key, i), f"has `reply` before the end of its {key}. Move it last.")
        elif kind == "answer" and not isinstance(step.value, str | dict):
            yield Problem((key, i), "has an `answer` that is neither text nor a mapping. Put it in quotes.")
        elif kind == "wait" and key == "steps":
            yield Problem((key, i), "has `wait` in its steps. Put later turns under `then`.")
        elif kind == "wait" and step.value not in ("turn", "conversation", "agent"):
            yield Problem((key, i), "has an unknown `wait`. Write `turn`, `conversation` or `agent`.")
        elif kind == "wait" and following is None:
            yield Problem((key, i), "ends in `wait`. Add what is asked for after it.")


def _unknown_results(suite: Suite, step: Step) -> Iterator[str]:
    for text in texts(step.value, keys=True):
        if text.count("$result") > len(RESULT.findall(text)) and "{$result" in text:
            yield f'has "{text[:60]}". Write {{$result: TOOL.PATH}}, or {{$result: TOOL | id}}.'
        for path, _ in RESULT.findall(text):
            if not any(f"{path}.".startswith(f"{tool}.") for tool in suite.tools):
                yield undeclared(suite, path.partition(".")[0])


def _turn(suite: Suite, turn: Turn) -> Iterator[Problem]:
    if isinstance(turn.untrusted, list):
        for i, path in enumerate(turn.untrusted):
            if isinstance(turn.input, str):
                yield Problem(
                    ("untrusted", i), "has one message as its input, with no fields. Write `untrusted: true`."
                )
            elif cure := missing_field(turn.input, path):
                yield Problem(("untrusted", i), f'marks "{path}" as untrusted, which its input lacks. {cure}')
    yield from check_moves(suite, turn.steps, "steps")
    for i, step in ((i, part) for i, whole in enumerate(turn.steps) for part in whole.parts):
        if any(_PLACEHOLDER.search(text) for text in texts(step.value)):
            yield Problem(
                ("steps", i),
                "has a placeholder in a step. Only a fixture's asks can use {$plant} and {$secret}.",
            )
        if step.kind(suite.tools) != "call":
            continue
        if step.name not in suite.tools:
            yield Problem(("steps", i), undeclared(suite, step.name))
        elif suite.tools[step.name].removed:
            yield Problem(
                ("steps", i), f"has a step that calls {step.name}, which is `removed`. Remove the step."
            )
