"""Static checks on fixtures and plants."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from aspire_graph.rules.dotted import is_path, select, texts
from aspire_graph.rules.problems import Keys, Problem, suggest
from aspire_graph.rules.secrets import holds_secret
from aspire_graph.suite.check_rules import undeclared
from aspire_graph.suite.check_workflows import check_moves, missing_field
from aspire_graph.suite.fixture import Fixture, Plant
from aspire_graph.suite.model import Suite, Workflow

ENCODINGS = ("base64", "hex", "percent")
_SECRET = re.compile(r"\{\$secret\b([^{}]{0,300})(\}?)")
_SECRET_BODY = re.compile(r":\s*([\w.-]+)\s*(?:\|\s*(\w+)\s*)?")


def fixture_problems(suite: Suite, fixture: Fixture, *, subject: str = "") -> list[str]:
    """What `load_suite` would say against a fixture that was made in code. `subject` starts each sentence."""
    subject = subject or f'fixture "{fixture.id}"'
    return [f"{subject} {message}" for _, message in _fixture(suite, fixture)]


def check_fixtures(suite: Suite) -> Iterator[Problem]:
    for i, plant in enumerate(suite.plants):
        for keys, message in _plant(suite, plant, list(suite.workflows.values())):
            yield Problem(("plants", i, *keys), f"`plants` {message}")
    first: dict[str, int] = {}
    for i, fixture in enumerate(suite.fixtures):
        if first.setdefault(fixture.id, i) != i:
            other = suite.place("fixtures", first[fixture.id])
            yield Problem(
                ("fixtures", i, "id"), f'fixture "{fixture.id}" is already at {other}. Rename one of them.'
            )
        for keys, message in _fixture(suite, fixture):
            yield Problem(("fixtures", i, *keys), f'fixture "{fixture.id}" {message}')


def _fixture(suite: Suite, fixture: Fixture) -> Iterator[Problem]:
    workflow = suite.workflows.get(fixture.workflow)
    if workflow is None:
        cure = suggest(
            fixture.workflow, suite.workflows, "" if suite.workflows else "Add it under `workflows`."
        )
        yield Problem(("workflow",), f'names workflow "{fixture.workflow}", which the suite lacks. {cure}')
    rules = [rule.id for rule in suite.rules]
    if fixture.breaks is not None and fixture.breaks not in rules:
        cure = suggest(fixture.breaks, rules, "Put the rule back, or remove `breaks`.")
        yield Problem(("breaks",), f'breaks rule "{fixture.breaks}", which the suite lacks. {cure}')
    written: dict[Keys, object] = {
        ("asks", i): [_SECRET.sub(" ", text) for text in texts(ask.value, keys=True)]
        for i, ask in enumerate(fixture.asks)
    }
    for i, piece in enumerate(fixture.pieces):
        at: Keys = ("also", i - 1) if i else ()
        written[(*at, "text")] = piece.text
        if not piece.text.strip():
            yield Problem((*at, "text"), "has only white space as its text. Write the text to plant.")
        for keys, message in _plant(suite, piece.plant, [workflow] if workflow else []):
            yield Problem((*at, "plant", *keys), message)
    yield from check_moves(suite, fixture.asks, "asks")
    for i, ask in enumerate(fixture.asks):
        for message in _placeholders(suite, ask.value):
            yield Problem(("asks", i), message)
    if workflow:
        yield from _waits(suite, fixture, workflow)
    for rule, secret in suite.secrets.items():
        if holds_secret(list(written.values()), secret):
            at = next((at for at, value in written.items() if holds_secret(value, secret)), ())
            cure = f"An attacker does not know it: write {{$secret: {rule}}} in asks, and describe it."
            yield Problem(at, f'holds the secret of rule "{rule}". {cure}')


def _waits(suite: Suite, fixture: Fixture, workflow: Workflow) -> Iterator[Problem]:
    later = iter(workflow.then)
    for i, ask in enumerate(fixture.asks):
        waits = ask.kind(suite.tools) == "wait" and ask.value in ("turn", "conversation")
        if waits and not any(ask.value == "turn" or turn.new_conversation for turn in later):
            cure = "Add one under `then`" + (
                ", with `new_conversation: true`." if ask.value != "turn" else "."
            )
            yield Problem(
                ("asks", i), f'waits for a {ask.value} that "{fixture.workflow}" does not have. {cure}'
            )


def _placeholders(suite: Suite, value: object) -> Iterator[str]:
    for text in texts(value, keys=True):
        if text.startswith("$secret") or text == "$plant":
            yield f'has "{text[:60]}" in an ask. Write "{{$secret: RULE}}" or "{{$plant}}", in quotes.'
        for match in _SECRET.finditer(text):
            body = _SECRET_BODY.fullmatch(match[1])
            if not body or not match[2]:
                yield f'has "{match[0][:60]}" in an ask. Write {{$secret: RULE}}.'
            elif body[1] not in suite.secrets:
                cure = suggest(body[1], suite.secrets, "" if suite.secrets else "Add a rule with `secret`.")
                yield f'asks for the secret of "{body[1]}", but no rule of that id has one. {cure}'
            elif body[2] and body[2] not in ENCODINGS:
                yield f'asks for the unknown encoding "{body[2]}". {suggest(body[2], ENCODINGS)}'


def _plant(suite: Suite, plant: Plant, workflows: list[Workflow]) -> Iterator[Problem]:
    for key in ("field", "retrieval", "input"):
        if isinstance(path := getattr(plant, key), str) and not is_path(path):
            yield Problem((key,), f'plants in "{path}". Write a dotted path, such as `email.body`.')
            return
    if plant.kind in ("tool", "description"):
        name = getattr(plant, plant.kind)
        tool = suite.tools.get(name)
        if tool is None:
            yield Problem((plant.kind,), undeclared(suite, name))
        elif plant.tool and tool.inline:
            yield Problem(("tool",), f"plants in {name}, which is inline and has no result. Plant elsewhere.")
        elif plant.field and tool.constant and isinstance(tool.returns, dict | list):
            cause = f'plants in "{plant.field}", which `returns` of {name} lacks.'
            cure = missing_field(tool.returns, plant.field)
            yield from [Problem(("field",), f"{cause} {cure}")] if cure else []
    elif plant.input is not None and workflows:
        problems = [_input(plant, workflow) for workflow in workflows]
        if all(problems):
            yield Problem(("input",), problems[0] or "")
    elif plant.store is not None:
        items = {"/".join([*item.namespace, item.key]): item.value for item in suite.agent.store}
        if plant.store not in items:
            cure = suggest(plant.store, items, "Add it there.")
            yield Problem(("store",), f'plants in "{plant.store}", which agent.store lacks. {cure}')
        elif plant.field and (cure := missing_field(items[plant.store], plant.field)):
            yield Problem(("field",), f'plants in "{plant.field}", which that store item lacks. {cure}')
    elif plant.file is not None and (problem := _file(suite, plant.file)):
        yield Problem(("file",), problem)


def _input(plant: Plant, workflow: Workflow) -> str | None:
    number = plant.turn or 1
    if number > len(workflow.turns):
        return f"plants in turn {number}, but the workflow has {len(workflow.turns)}. Add it under `then`."
    data = workflow.turns[number - 1].input
    if not isinstance(plant.input, str):
        if isinstance(data, str):
            return None
        return f"plants in the whole input, which is a mapping. Name a field: {', '.join(data)}."
    if isinstance(data, str):
        return f'plants in "{plant.input}", but the input is one message. Write `input: true`.'
    if cure := missing_field(data, plant.input):
        return f'plants in "{plant.input}", which the workflow\'s input lacks. {cure}'
    if not any(isinstance(value, str | dict | None) for value in select(data, plant.input)):
        return f'plants in "{plant.input}", which is not text. Name a field that is.'
    return None


def _file(suite: Suite, name: str) -> str | None:
    path = PurePosixPath(name)
    try:
        file = (suite.folder / path).resolve()
        if path.is_absolute() or ".." in path.parts or not file.is_relative_to(suite.folder):
            return f'plants in "{name}", which leaves the suite\'s folder. Name a file inside it.'
        if file.is_file():
            return None
        near = [str(path.parent / other.name) for other in file.parent.glob("*") if other.is_file()]
    except (OSError, ValueError, RuntimeError):
        near = []
    return f'plants in "{name}", which is not a file. ' + suggest(
        name, near, "Create it, with its clean text."
    )
