"""Keep documents that break a rule from the code that asked for them."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..worker.steps import Steps, adrive, drive
from ..worker.values import is_document
from .calls import admitted
from .enforcement import Enforcement
from .functions import wrap
from .runs import thread_of_run


class GuardedSearch:
    """The gate's worker takes what `search` and `asearch` return as retrieved, so these names must stay."""

    def __init__(self, enforcement: Enforcement) -> None:
        self._enforcement = enforcement
        enforcement.wraps_documents = True

    def search(self, query: Any, find: Callable[[], Any], config: Mapping[str, Any] | None = None) -> Any:
        return drive(self._steps(find, config, awaited=False))

    async def asearch(
        self, query: Any, find: Callable[[], Any], config: Mapping[str, Any] | None = None
    ) -> Any:
        return await adrive(self._steps(find, config, awaited=True))

    def _steps(self, find: Callable[[], Any], config: Mapping[str, Any] | None, *, awaited: bool) -> Steps:
        found = yield find
        if isinstance(found, str | bytes | Mapping) or is_document(found) or not isinstance(found, Iterable):
            raise TypeError(f"guard.retriever needs a list of documents, and got a {type(found).__name__}.")
        thread = thread_of_run(self._enforcement, awaited=awaited, config=config)
        running = [one.call.tool for one in admitted.get()]
        return (yield from thread.sift(list(found), running or None))


def guard_retriever(enforcement: Enforcement, source: Any) -> Any:
    if not (hasattr(source, "invoke") or inspect.isroutine(source)) or hasattr(source, "tool_call_schema"):
        cure = "Give it a retriever, or a function that returns documents."
        raise TypeError(f"guard.retriever cannot wrap a {type(source).__name__}. {cure}")
    search = GuardedSearch(enforcement)
    if hasattr(source, "invoke"):
        return _retriever_class()(inner=source, search=search)

    def steps(args: tuple[Any, ...], kwargs: dict[str, Any], awaited: bool) -> Steps:
        query = next((one for one in (*args, *kwargs.values()) if isinstance(one, str)), None)
        run = search.asearch if awaited else search.search
        return (yield lambda: run(query, lambda: source(*args, **kwargs)))

    return wrap(source, steps)


@functools.cache
def _retriever_class() -> Any:
    from langchain_core.retrievers import BaseRetriever

    class GuardedRetriever(BaseRetriever):
        inner: Any
        search: Any

        def invoke(self, input: str, config: Any = None, **kwargs: Any) -> Any:
            return self.search.search(input, lambda: self.inner.invoke(input, config, **kwargs), _own(config))

        async def ainvoke(self, input: str, config: Any = None, **kwargs: Any) -> Any:
            find = functools.partial(self.inner.ainvoke, input, config, **kwargs)
            return await self.search.asearch(input, find, _own(config))

        def _get_relevant_documents(self, query: str, **_: Any) -> Any:
            return self.invoke(query)

    return GuardedRetriever


def _own(config: Any) -> Any:
    """A config that only adds tags or callbacks leaves the facts to the run around it."""
    return config if config and config.get("configurable") else None
