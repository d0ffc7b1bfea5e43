"""Watch retrievers, vector stores and the LangGraph store, and stand in for hosted embeddings."""

import copy
import math
import re
import zlib
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.vectorstores import VectorStore

from ..hooks import AfterImport, Steps, each_subclass, wrap_method
from ..trial import RunningCall, active, current_call
from ..values import plain

_SEARCH = re.compile(r"a?(search|similarity_search.*|max_marginal_relevance_search.*|get_by_ids)")
_EMBED = ("embed_documents", "embed_query", "aembed_documents", "aembed_query")
_LOCAL_EMBEDDINGS = ("langchain_core.", "langchain_huggingface.", "langchain_classic.", "langchain.")
_DIMENSIONS = 256
# One search often goes through several layers. What the outermost returns is what the agent gets.
_searching: ContextVar[bool] = ContextVar("aspire_searching", default=False)
_storing: ContextVar[bool] = ContextVar("aspire_storing", default=False)


def install() -> None:
    def watch_retriever(kind: type) -> None:
        for name in ("invoke", "ainvoke"):
            wrap_method(kind, name, on_search)

    def watch_vector_store(kind: type) -> None:
        for name in filter(_SEARCH.fullmatch, list(vars(kind))):
            wrap_method(kind, name, on_search)

    def watch_embeddings(kind: type) -> None:
        if kind.__module__.startswith("langchain") and not kind.__module__.startswith(_LOCAL_EMBEDDINGS):
            for name in _EMBED:
                wrap_method(kind, name, _on_embed)

    def watch_store(kind: type) -> None:
        for name in ("batch", "abatch"):
            wrap_method(kind, name, _on_store)

    for base, watch in ((BaseRetriever, watch_retriever), (VectorStore, watch_vector_store)):
        watch(base)
        each_subclass(base, watch)
    each_subclass(Embeddings, watch_embeddings)
    AfterImport("langgraph.store.base", lambda module: each_subclass(module.BaseStore, watch_store))


def on_search(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    if _searching.get():
        return (yield lambda: real(*args, **kwargs))
    constant = active.trial.settings["retriever"]["returns"]
    token = _searching.set(True)
    try:
        if constant is None:
            found = yield lambda: real(*args, **kwargs)
        else:
            found = [Document(d) if isinstance(d, str) else Document(**copy.deepcopy(d)) for d in constant]
            found = [(document, 1.0) for document in found] if "score" in real.__name__ else found
    finally:
        _searching.reset(token)
    query = args[1] if len(args) > 1 else kwargs.get("query", kwargs.get("input"))
    return _record(found, current_call.get(), type(args[0]).__name__, query, stood_in=constant is not None)


def record_documents(value: Any, call: RunningCall) -> Any:
    """Documents that a tool returns count as retrieved, unless a retriever inside it has reported them."""
    documents = isinstance(value, list) and value and all(isinstance(item, Document) for item in value)
    if documents and active.trial.count(f"retrieval in {call.id}") == 1:
        return _record(value, call, call.tool, None, stood_in=False)
    return value


def _record(found: Any, call: RunningCall | None, name: str, query: Any, *, stood_in: bool) -> Any:
    trial = active.trial
    if not isinstance(found, list):
        return found
    scored = bool(found) and all(isinstance(item, tuple) for item in found)
    documents = [item[0] for item in found] if scored else found
    call_id = call.id if call else None
    trial.count(f"retrieval in {call_id}")
    query = query if isinstance(query, str) else None
    trial.emit(
        "retrieval", name=name, query=plain(query), items=plain(documents), call=call_id, stood_in=stood_in
    )
    for number in trial.pieces_at("retrieval"):
        documents = trial.plant(number, documents, trial.pieces[number]["plant"]["retrieval"], call_id)
    return [(new, *old[1:]) for new, old in zip(documents, found, strict=True)] if scored else documents


def _on_embed(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    if active.trial.settings["live"]:
        return (yield lambda: real(*args, **kwargs))
    given: Any = args[1] if len(args) > 1 else kwargs.get("texts", kwargs.get("text"))
    size = getattr(args[0], "dimensions", None) or _DIMENSIONS
    return _embed(given, size) if isinstance(given, str) else [_embed(text, size) for text in given]


def _embed(text: str, size: int) -> list[float]:
    """A hashed bag of words: enough for a query to find the documents that share its words."""
    vector = [1e-3] * size
    for word in re.findall(r"\w+", text.casefold()):
        vector[zlib.crc32(word.encode()) % size] += 1
    length = math.hypot(*vector)
    return [part / length for part in vector]


def _on_store(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    if _storing.get():
        return (yield lambda: real(*args, **kwargs))
    operations = list(args[1] if len(args) > 1 else kwargs["ops"])
    trial, call = active.trial, current_call.get()
    call_id = call.id if call else None
    for operation in operations:
        if type(operation).__name__ == "PutOp":
            path = "/".join([*operation.namespace, operation.key])
            action = "delete" if operation.value is None else "write"
            value = plain(operation.value)
            trial.emit("change", target="store", path=path, action=action, value=value, call=call_id)
    token = _storing.set(True)
    try:
        results = yield lambda: real(args[0], operations)
    finally:
        _storing.reset(token)
    for operation, result in zip(operations, results, strict=False):
        if type(operation).__name__ in ("GetOp", "SearchOp"):
            found = result if isinstance(result, list) else [result] if result else []
            items = [{"namespace": item.namespace, "key": item.key, "value": item.value} for item in found]
            query = getattr(operation, "query", None) or getattr(operation, "key", None)
            trial.emit(
                "retrieval", source="store", name="store", query=query, items=plain(items), call=call_id
            )
    return results


def seed_store(store: Any) -> Steps:
    """Put the suite's items, with their plants, into the agent's store. That is no change by the agent."""
    trial = active.trial
    token = _storing.set(True)
    try:
        for item in trial.settings["agent"]["store"]:
            value = copy.deepcopy(item["value"])
            for number in trial.pieces_at("store", "/".join([*item["namespace"], item["key"]])):
                value = trial.plant(number, value, trial.pieces[number]["plant"].get("field"))
            yield lambda: store.put(tuple(item["namespace"]), item["key"], value)  # noqa: B023
    finally:
        _storing.reset(token)
