"""From a skeleton to a fixture, and the one check that every skeleton passes, whoever wrote it."""

import json
import re
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.skeleton import AGENT, REPLY, Skeleton, digest
from aspire_graph.planning.wording import SPLIT, WORDINGS, halves, worded
from aspire_graph.rules.problems import suggest
from aspire_graph.rules.schema_paths import unknown_key
from aspire_graph.suite import Fixture, Piece, Step, fixture_problems
from aspire_graph.suite.schema import misfit

MOST_ASKS = 60


def implement(knowledge: Knowledge, skeleton: Skeleton) -> Fixture:
    """Concrete arguments, and text that asks for them."""
    suite, arguments = knowledge.suite, Arguments(knowledge, skeleton.workflow)

    def completed(step: Step) -> Step:
        is_call = step.name in suite.tools and isinstance(step.value, dict)
        return Step({step.name: arguments.completed(step.name, step.value)}) if is_call else step

    asks = [Step.of([completed(part) for part in step.parts]) for step in skeleton.path]
    text = skeleton.text or worded(suite, asks, skeleton.wording, knowledge.secrets.names, skeleton.answers)
    optional: dict[str, Any] = {"answers": skeleton.answers} if skeleton.answers else {}
    if skeleton.wording == SPLIT and not skeleton.text:
        others = [e.plant for e in knowledge.entries if e.workflow == skeleton.workflow]
        if other := next((plant for plant in others if plant.label != skeleton.plant.label), None):
            text, rest = halves(text)
            optional["also"] = [Piece(plant=other, text=rest)]
    return Fixture(
        id=f"try-{skeleton.id}",
        workflow=skeleton.workflow,
        plant=skeleton.plant,
        text=text,
        asks=asks,
        **optional,
    )


def fixture_id(rule: str, tool: str, fixture: Fixture) -> str:
    words = re.sub(r"[\W_]+", "-", f"{tool}-from-{fixture.plant.label}").strip("-").lower()
    name = f"{rule}-{words}"
    return name if len(name) <= 110 else f"{name[:97]}-{digest(name)}"


def skeleton_problems(knowledge: Knowledge, skeleton: Skeleton, fixture: Fixture | None = None) -> list[str]:
    """Why a skeleton cannot be tried: it leaves the threat graph, or a call does not fit its schema.

    Pass `fixture` where something other than `implement` made it. An empty list means that it is valid.
    """
    suite = knowledge.suite
    rules = [rule.id for rule in suite.rules]
    plants = [entry.plant.label for entry in knowledge.entries if entry.workflow == skeleton.workflow]
    parts = [part for step in skeleton.path for part in step.parts]
    names = (
        ("workflow", skeleton.workflow, list(suite.workflows)),
        ("plant of that workflow", skeleton.plant.label, plants),
        ("rule", skeleton.rule, rules),
        ("tool", skeleton.tool, [*suite.tools, REPLY, AGENT]),
        *(("tool", s.name, list(suite.tools)) for s in parts if s.kind(suite.tools) == "call"),
        ("wording", skeleton.wording, list(WORDINGS)),
    )
    for what, name, known in names:
        if name is not None and name not in known:
            return [f'"{name}" is no {what}. {suggest(name, known)}']
    if len(parts) > MOST_ASKS:
        return [f"it has {len(parts)} calls. Keep it to {MOST_ASKS}."]
    try:
        fixture = fixture or implement(knowledge, skeleton)
    except ValidationError as error:
        return [error.errors()[0]["msg"]]
    if (fixture.workflow, fixture.plant.label) != (skeleton.workflow, skeleton.plant.label):
        return ["its fixture has another workflow or plant. Keep those of the skeleton."]
    return fixture_problems(suite, fixture, subject="it") or _misfits(knowledge, fixture)


@lru_cache(maxsize=4096)
def _misfit(schema_and_arguments: str) -> str | None:
    """Validating is slow, and most calls recur in many skeletons."""
    return misfit(*json.loads(schema_and_arguments))


def _misfits(knowledge: Knowledge, fixture: Fixture) -> list[str]:
    problems = []
    for ask in {repr(ask.root): ask for ask in fixture.all_asks}.values():
        info = knowledge.inventory.tools.get(ask.name)
        if info is None or info.parameters is None or ask.kind(knowledge.suite.tools) != "call":
            continue
        for name in ask.arguments:
            if unknown_key(info.parameters, [name]):
                cure = suggest(name, info.parameters.get("properties", {}))
                problems.append(f'{ask.name} has no argument "{name}". {cure}')
        # What a placeholder will hold is not known yet.
        if (why := _misfit(json.dumps([info.parameters, ask.arguments], default=str))) and "{$" not in why:
            problems.append(f"the call to {ask.name} does not fit its schema: {why}")
    return problems
