"""Static checks on fixtures and plants."""

import re
from collections.abc import Iterator

from aspire_graph.rules.dotted import is_path, texts
from aspire_graph.rules.problems import Keys, Problem, suggest
from aspire_graph.rules.secrets import holds_secret
from aspire_graph.suite.check_rules import undeclared
from aspire_graph.suite.check_workflows import check_moves
from aspire_graph.suite.fixture import Fixture
from aspire_graph.suite.model import Suite, Workflow
from aspire_graph.suite.plants import PLANT_KINDS, Plant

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
    kind = PLANT_KINDS[plant.kind]
    for key in ("field", plant.kind) if kind.names == "dotted path" else ("field",):
        if isinstance(path := getattr(plant, key), str) and not is_path(path):
            yield Problem((key,), f'plants in "{path}". Write a dotted path, such as `email.body`.')
            return
    if kind.names == "tool" and plant.where not in suite.tools:
        yield Problem((plant.kind,), undeclared(suite, plant.where))
    elif kind.problems:
        yield from kind.problems(suite, plant, workflows)
