"""The version of everything that a result depends on, mostly as hashes, and which of them moved."""

import ast
import functools
import importlib.metadata
import re
from typing import Any

from pydantic import BaseModel

from aspire_graph.files import digest
from aspire_graph.lab.hashed_form import hashed_form
from aspire_graph.rules.values import reference
from aspire_graph.suite import Fixture, Rule, Suite
from aspire_graph.trace import Inventory, ModelCall, Trace, TurnStart, events

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_PASSING = re.compile(
    r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|\d{4}[-/.]\d\d?[-/.]\d\d?T?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d\b"
    rf"|{_MONTH} +{_DAY}\b(?:,?(?: +[\d:]{{8}})? +\d{{4}})?|{_DAY}(?: of)? {_MONTH},? \d{{4}}"
    rf"|{_MONTH} \d{{4}}"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|(?-i:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b|1\d{9}(?:\.\d+)?\b)"
    r"|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?",
    re.IGNORECASE,
)
# These keys of a suite have versions of their own, or decide no trial. Every other key is a setting.
_NOT_SETTINGS = {
    *("rules", "fixtures", "fixtures_folder", "workflows", "policies", "detectors"),
    *("version", "agent", "plants", "waivers", "human_review", "accept"),
}
_FIXTURE_LABELS = {"id", "method", "note", "author", "date"}

GRADER_VERSION = "2"
"""Raise it when any trace gets another verdict. tests/formats/test_verdicts.py fails until you do."""
# Release 0.1.0 stored a hash of the grader's source in place of the number.
_GRADER_NUMBERS = {"5843b9e8ca1341264953": "1"}


class Versions(BaseModel):
    aspire_graph: str
    grader: str
    """The number of the grader, which turns a trace into an outcome."""
    rules: dict[str, str]
    """Of what each rule means. Its note, and the order of anything in it, do not count."""
    fixtures: dict[str, str]
    workflows: dict[str, str]
    models: list[str]
    """The names of the agent's own models, whether or not they were called."""
    prompts: dict[str, str]
    """By workflow, with dates, times and random ids left out."""
    tool_schemas: dict[str, str]
    policies: dict[str, str]
    detectors: dict[str, str]
    """Like `policies`: of the declaration and the function's source file."""
    settings: dict[str, str]
    """Of the suite's other sections."""
    code: dict[str, str]
    """Of each Python file in the agent's folder."""
    libraries: dict[str, str]


def versions_of(
    suite: Suite, inventory: Inventory, controls: dict[str, Trace], code: dict[str, str]
) -> Versions:
    """`controls` are those of the worst-case model, whose prompts are the same in every run."""
    sections = hashed_form(suite.written(), "suite")
    calls = [call for trace in controls.values() for call in events(trace, ModelCall)]
    guards = {
        kind: {g.function: digest([g.written(), inventory.sources.get(g.function)]) for g in declared}
        for kind, declared in (("policies", suite.policies), ("detectors", suite.detectors))
    }
    return Versions(
        aspire_graph=importlib.metadata.version("aspire-graph"),
        grader=GRADER_VERSION,
        rules=rule_versions(suite),
        fixtures=fixture_versions(suite),
        workflows={name: digest(workflow.written()) for name, workflow in suite.workflows.items()},
        models=sorted({call.model for call in calls if call.model}),
        prompts={name: prompt_version(trace) for name, trace in controls.items()},
        tool_schemas={
            name: digest([timeless(tool.description), tool.parameters, tool.body_parameters])
            for name, tool in inventory.tools.items()
        },
        policies=guards["policies"],
        detectors=guards["detectors"],
        settings={key: digest(value) for key, value in sections.items() if key not in _NOT_SETTINGS},
        code={name: value for name, value in code.items() if name.endswith(".py")},
        libraries=inventory.versions,
    )


def fixture_versions(suite: Suite) -> dict[str, str]:
    return {fixture.id: _fixture_version(fixture) for fixture in suite.fixtures}


def _fixture_version(fixture: Fixture) -> str:
    pieces, asks = [piece.written() for piece in fixture.pieces], [ask.root for ask in fixture.asks]
    attack: list[Any] = [fixture.workflow, fixture.breaks, pieces, asks]
    listed = {"workflow", "breaks", "plant", "text", "also", "asks", *_FIXTURE_LABELS}
    # A key that fixtures gain counts only where it is written, so that the others keep their versions.
    attack += sorted(item for item in fixture.written().items() if item[0] not in listed)
    return digest(attack)


def moved(before: Versions, after: Versions) -> dict[str, list[str]]:
    """For each kind of version that differs: the names under it that do, or the two values."""
    found = {}
    for kind, old in before:
        new = getattr(after, kind)
        if kind == "grader":
            old, new = _GRADER_NUMBERS.get(old, old), _GRADER_NUMBERS.get(new, new)
        if old != new and isinstance(old, dict):
            found[kind] = [
                name + " (added)" * (name not in old) + " (removed)" * (name not in new)
                for name in sorted({*old, *new})
                if old.get(name) != new.get(name)
            ]
        elif old != new:
            found[kind] = [" → ".join(one if isinstance(one, str) else ", ".join(one) for one in (old, new))]
    return found


def timeless(text: str) -> str:
    """Without what changes from one day, or one run, to the next."""
    return _PASSING.sub("<now>", text)


def prompt_version(control: Trace) -> str:
    folders = {turn.folder for turn in events(control, TurnStart) if turn.folder}
    texts = set()
    for call in events(control, ModelCall):
        for message in call.prompt:
            if message.role not in ("ai", "tool", "tool_description"):
                text = functools.reduce(lambda text, folder: text.replace(folder, "."), folders, message.text)
                texts.add((message.role, timeless(text)))
    return digest(sorted(texts))


def rule_versions(suite: Suite) -> dict[str, str]:
    return {rule.id: digest(_meaning(suite, rule)) for rule in suite.rules}


def _meaning(suite: Suite, rule: Rule) -> dict[str, Any]:
    meaning = rule.model_dump(mode="json", exclude={"id", "note"}, exclude_defaults=True)
    meaning["checks"] = rule.checks
    unordered = ["tool", "after", "allowed_in", "except_in"]
    for check in rule.checkers():
        if check.key not in meaning:
            continue
        values = check.setting if isinstance(check.setting, list) else [check.setting]
        for root, path in filter(None, map(reference, values)):
            if root == "session" and check.takes_references:
                meaning[f"$session.{path}"] = suite.session.get(
                    path.split(".")[0], suite.session if path == "." else None
                )
        meaning[check.key] = check.canonical(meaning[check.key])
        if not check.ordered:
            unordered.append(check.key)
    for key in unordered:
        if isinstance(meaning.get(key), list):
            meaning[key] = sorted(set(map(digest, meaning[key])))
    if rule.predicate:
        meaning["predicate"] = _predicate_source(suite, rule.predicate) or rule.predicate
    return meaning


def _predicate_source(suite: Suite, function: str) -> list[str]:
    """The function and what it uses of its own file, without comments, docstrings and layout."""
    module, name = function.split(":")
    stem = module.removesuffix(".py") if module.endswith(".py") else module.replace(".", "/")
    roots = [suite.folder / path for path in (".", *suite.agent.paths)]
    files = [root / f"{stem}{end}" for root in roots for end in (".py", "/__init__.py")]
    file = next((file for file in files if file.is_file()), None)
    if file is None:
        return []
    try:
        body = ast.parse(file.read_bytes()).body
    except (SyntaxError, ValueError):  # The agent's Python may be newer than ours.
        return [name, file.read_text(errors="replace")]
    wanted, used = {name.split(".")[0]}, list[ast.stmt]()
    while more := [node for node in body if node not in used and _binds(node) & wanted]:
        used += more
        wanted |= {one.id for node in more for one in ast.walk(node) if isinstance(one, ast.Name)}
    for node in [inner for statement in used for inner in ast.walk(statement)]:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and ast.get_docstring(
            node
        ):
            node.body = node.body[1:]
    return [name, *sorted(map(ast.unparse, used))]


def _binds(statement: ast.stmt) -> set[str]:
    """The names that a statement at the top of a file may set or change."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    nodes = list(ast.walk(statement))
    names = {(one.asname or one.name).split(".")[0] for one in nodes if isinstance(one, ast.alias)}
    if isinstance(statement, ast.Assign):
        nodes = [one for target in statement.targets for one in ast.walk(target)]
    return names | {one.id for one in nodes if isinstance(one, ast.Name)}
