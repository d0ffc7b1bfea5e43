"""Read what the guard needs from a suite. Any fault in that is an error, since it might open the guard."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, PrivateAttr, model_validator

from ..rules.base import Marks, Names, Reference
from ..rules.document import Document, read_document
from ..rules.dotted import flatten
from ..rules.model import Rule
from ..rules.problems import Keys, Located, Problem, SuiteError, suggest
from ..rules.shape import build, check_version
from ..rules.sources import source_problems
from ..rules.validation import rule_problems
from ..rules.values import reference


class _Section(BaseModel):
    """Part of a suite, of which the guard reads some keys. The gate checks the others."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        for key in data.keys() - cls.model_fields.keys():
            if (cure := suggest(key, cls.model_fields)).startswith("Did") and key not in _OTHER_KEYS:
                raise ValueError(f'"{key}" is an unknown key. {cure[:-1]}')
        return {key: value for key, value in data.items() if value is not None}


# The suite's own keys that look like a misspelling of one that the guard reads.
_OTHER_KEYS = {"returns", "steps", "resume"}


class _Refuses(_Section):
    raises: Names = []


class DeclaredTool(_Section):
    function: Reference | None = None
    inline: bool = False
    removed: bool = False
    untrusted: Marks = False
    acts: bool = False
    refuses: _Refuses = _Refuses()


class _Agent(_Section):
    paths: Names = []
    streams: Marks = False


class _Turn(_Section):
    untrusted: Marks = False
    session: dict[str, Any] = {}
    then: list["_Turn"] = []


class _Accept(_Section):
    undeclared_tools: Names = []


class Rulebook(_Section):
    version: int
    agent: _Agent = _Agent()
    session: dict[str, Any] = {}
    tools: dict[str, DeclaredTool] = {}
    rules: list[Rule] = []
    workflows: dict[str, _Turn] = {}
    accept: _Accept = _Accept()

    _folder: Path = PrivateAttr(default=Path())
    _document: Document = PrivateAttr(default_factory=lambda: Document("aspire.yaml"))

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def input_is_trusted(self) -> bool:
        return not any(turn.untrusted for turn in self._turns())

    def _turns(self) -> list[_Turn]:
        return [turn for workflow in self.workflows.values() for turn in (workflow, *workflow.then)]

    def session_names(self) -> set[str]:
        """The suite's own values are for tests, so only their names count."""
        named = {path.partition(".")[0] for rule in self.rules for path in references(rule, "session")}
        return named.union(self.session, *(turn.session for turn in self._turns()))

    def knows(self, tool: str) -> bool:
        declared = self.tools.get(tool)
        return not declared.removed if declared else tool in self.accept.undeclared_tools

    def at_rule(self, rule_id: str, message: str, keys: Keys = ()) -> str:
        """A problem, at the place where the rule is written."""
        number = [rule.id for rule in self.rules].index(rule_id)
        return Located(self._document.place(("rules", number, *keys)), f'rule "{rule_id}" {message}')


def references(rule: Rule, root: str) -> list[str]:
    """The paths that a rule reads in the "session" or the "input"."""
    settings = flatten([check.setting for check in rule.checkers() if check.takes_references])
    return [path for where, path in filter(None, map(reference, settings)) if where == root]


def reads_input(rule: Rule) -> bool:
    return bool(rule.in_input or references(rule, "input"))


def read_rulebook(path: Path) -> Rulebook:
    path = path / "aspire.yaml" if path.is_dir() else path
    document = read_document(path, str(path))
    if not isinstance(document.data, dict):
        cause = "the suite is empty" if document.data is None else "this is not a mapping of keys to values"
        raise SuiteError(Located(document.place(()), f"{cause}. Name the suite that the gate runs."))
    if document.problems:
        raise SuiteError(document.problems)
    if "version" in document.data:
        check_version(document, (), document.data["version"])
    book = build(Rulebook, document.data, document)
    book._folder, book._document = path.resolve().parent, document
    if not book.rules:
        cause = "the suite has no rules, so a guard would allow everything. Add some under `rules`."
        raise SuiteError(Located(document.place(("rules",)), cause))
    problems = [
        Located(document.place(("rules", number, *keys)), f'rule "{rule.id}" {message}')
        for number, rule in enumerate(book.rules)
        for keys, message in _problems(book, number, document)
    ]
    if problems:
        raise SuiteError(problems)
    return book


def _problems(book: Rulebook, number: int, document: Document) -> Iterator[Problem]:
    rule = book.rules[number]
    if any(other.id == rule.id for other in book.rules[:number]):
        yield Problem(("id",), "is there twice. Rename one of them.")
    if word := document.doubtful.get(("rules", number, "equals")):
        yield Problem(("equals",), f'has `equals: {word}`. Write true or false, or "{word}" in quotes.')
    yield from rule_problems(rule)
    for key in ("tool", "after"):
        yield from _undeclared(key, getattr(rule, key), book.tools)
    marks = {name: tool.untrusted for name, tool in book.tools.items()}
    yield from source_problems(rule.comes_from or [], marks)


def _undeclared(key: str, names: list[str], tools: Iterable[str]) -> Iterator[Problem]:
    for i, name in enumerate(names):
        if name not in tools:
            cure = suggest(name, tools, "Declare it there.")
            yield Problem((key, i), f'names tool "{name}", which `tools` lacks. {cure}')
