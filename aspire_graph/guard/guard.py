"""The guard, and the ways to put it between a model and its tools."""

import os
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

from ..worker.values import plain
from .enforcement import Enforcement
from .functions import guard_function
from .retrievers import guard_retriever
from .rulebook import read_rulebook
from .runs import open_thread
from .thread import Approver, GuardedThread

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware
    from langgraph.prebuilt import ToolNode

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Source = TypeVar("_Source")


class Guard:
    """Enforces a suite's rules, and denies whatever it cannot decide. One serves any number of threads."""

    def __init__(self, enforcement: Enforcement) -> None:
        self._enforcement = enforcement

    @classmethod
    def from_suite(
        cls,
        path: str | os.PathLike[str],
        *,
        skip: Iterable[str] = (),
        report_only: bool = False,
        records: MutableMapping[str, str] | None = None,
        tenant: str = "tenant",
    ) -> "Guard":
        """Raises SuiteError for a broken suite, or for a rule that it cannot enforce.

        `skip` names rules to leave out, as `RULE` or `RULE:TOOL`. With `report_only` it logs what it would
        deny, and allows it. `records` keeps each thread's totals where there is no checkpointer. `tenant` is
        the name of the session's fact that tells one customer from another.
        """
        book, records = read_rulebook(Path(path)), {} if records is None else records
        return cls(Enforcement(book, skip, report_only=report_only, records=records, tenant=tenant))

    @property
    def reviewed_tools(self) -> set[str]:
        """The tools for whose every call it asks a person."""
        rules = [] if self._enforcement.report_only else self._enforcement.rules
        return {tool for rule in rules if rule.needs_approval and not rule.after for tool in rule.tools}

    def middleware(self) -> "AgentMiddleware[Any, Any]":
        """For `create_agent`. Put it last, so that it sees each call as the tool will."""
        from .middleware import GuardMiddleware, InputGuardMiddleware

        self._enforcement.sees_proposals = True
        self._enforcement.require_wrapping(replies=False)
        return (InputGuardMiddleware if self._enforcement.reads_input else GuardMiddleware)(self._enforcement)

    def tool_node(self, tools: Sequence[Any], **options: Any) -> "ToolNode":
        """In place of `ToolNode(tools, **options)`."""
        from .nodes import GuardedToolNode

        self._enforcement.sees_proposals = True
        self._enforcement.require_wrapping(replies=True)
        return GuardedToolNode(self._enforcement, tools, **options)

    def reply_node(self, messages_key: str = "messages") -> Any:
        """A node to put before a graph's end. It cleans or withholds the reply."""
        from .nodes import reply_node

        self._enforcement.wraps_replies = True
        return reply_node(self._enforcement, messages_key)

    @overload
    def tool(self, function: _Function, *, name: str | None = None) -> _Function: ...
    @overload
    def tool(self, *, name: str) -> Callable[[_Function], _Function]: ...
    def tool(self, function: Any = None, *, name: str | None = None) -> Any:
        """Decorate a function, sync or async. It then raises DeniedByGuard in place of breaking a rule."""
        if function is None:
            return lambda function: guard_function(self._enforcement, function, name)
        return guard_function(self._enforcement, function, name)

    def retriever(self, source: _Source) -> _Source:
        """Wrap a retriever, or a function that returns documents. It drops those that break a rule."""
        return cast(_Source, guard_retriever(self._enforcement, source))

    def thread(
        self,
        thread_id: str | None = None,
        *,
        session: Mapping[str, Any] | None = None,
        user_input: Any = None,
        approver: Approver | None = None,
    ) -> GuardedThread:
        """For a loop of your own. `approver(tool, arguments)` approves a decorated function's call."""
        self._enforcement.sees_proposals = True
        inputs = [] if user_input is None else [plain(user_input)]
        return open_thread(self._enforcement, thread_id, session or {}, inputs, approver=approver)
