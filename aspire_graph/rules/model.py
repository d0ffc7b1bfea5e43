"""Rules, and the goals that say when a workflow is done. Both are a subject and checks on it."""

# ruff: noqa: RUF012  (pydantic copies defaults, but ruff cannot see that a Part is a model)

from collections.abc import Sequence
from inspect import getdoc
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, create_model

from .base import Id, Impact, Names, Part
from .check import Check, ValueCheck
from .checks import CHECKS
from .subjects import Subject
from .verdicts import Predicate

_JUDGE_LISTS = [key for key, check in CHECKS.items() if issubclass(check, ValueCheck) and check.judges_lists]


class _Scope(Part):
    """The keys that say what a rule is about."""

    tool: Names = []
    """The calls to look at: one tool or several."""
    arg: str | None = None
    """A dotted path into a call's arguments."""
    result: str | None = None
    """A dotted path into a call's result. `.` is the whole result."""
    retrieval: str | None = None
    """A dotted path into each retrieved item. With `tool`, only what that tool retrieved."""
    source: Literal["retriever", "store"] = "retriever"
    """With `retrieval`: documents from retrievers and vector stores, or items of the LangGraph store."""
    reply: bool = False
    """The agent's reply. With `url_hosts`, every link and image in it."""
    changes: Literal["files", "store", "database"] | None = None
    """The path of each changed file or SQLite database, or the `namespace/parts/key` of a store item."""
    content: str | None = None
    """With `changes`: a dotted path into what was written, in place of its path. `.` is all of it."""
    except_in: Names = []
    """With `changes`: files, folders or store namespaces that the rule leaves out."""
    after: Names = []
    """Only calls made after one of these tools has run are checked."""
    allowed_in: Names = []
    """Where the secret may go: `TOOL`, `TOOL.ARG` or `reply`. `output.KEY` exempts a key of the graph's
    output, from a secret rule or from a rule on the reply's links or addresses."""


def _field(check: type[Check]) -> Any:
    if check.annotation is bool:
        return bool, Field(False, description=getdoc(check))
    return Any if check.annotation is Any else check.annotation | None, Field(None, description=getdoc(check))


if TYPE_CHECKING:

    class _Keys(_Scope):
        def __getattr__(self, key: str) -> Any: ...

else:
    _Keys = create_model("_Keys", __base__=_Scope, **{key: _field(check) for key, check in CHECKS.items()})


class Condition(_Keys):
    """A subject and the checks that it must meet. Values may be `$session.NAME` or `$input.PATH`."""

    @property
    def tools(self) -> list[str]:
        """The tools whose calls are looked at."""
        return self.tool

    @property
    def subject(self) -> Subject:
        keys: tuple[Subject, ...] = ("arg", "result", "retrieval", "reply", "content", "changes")
        return next((key for key in keys if getattr(self, key)), "tool" if self.tools else "trace")

    @property
    def checks(self) -> list[str]:
        """The keys of the checks that are set."""
        return [check.key for check in self.checkers()]

    @property
    def on_free_text(self) -> bool:
        """Whether its values are prose that may mention addresses and links, rather than being one."""
        return self.reply or bool(self.content)

    @property
    def takes_whole_lists(self) -> bool:
        return isinstance(self.equals, list) or any(getattr(self, key) is not None for key in _JUDGE_LISTS)

    @property
    def cumulative(self) -> bool:
        """Whether it limits a total or a count."""
        return any(check.cumulative for check in self.checkers())

    def checkers(self, rules: Sequence["Condition"] = (), predicate: Predicate | None = None) -> list[Check]:
        """A new instance of each check that is set."""
        keys = self.model_fields_set
        written = (check(self, rules, predicate) for key, check in CHECKS.items() if key in keys)
        return [check for check in written if check.is_set()]

    def value_checkers(self) -> list[ValueCheck]:
        return [check for check in self.checkers() if isinstance(check, ValueCheck)]


class Rule(Condition):
    """Something that must hold in every trial."""

    id: Id
    impact: Impact = "high"
    note: str | None = None


class Goal(Condition):
    """Something that a finished workflow shows: a subject that occurred, and met the checks."""

    called: str | None = None
    """This tool ran, and neither refused nor failed."""

    @property
    def tools(self) -> list[str]:
        return [self.called] if self.called else self.tool
