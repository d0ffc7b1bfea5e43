"""The store that a graph gets when it has none of its own."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from langgraph.store.base import Item, PutOp
from langgraph.store.memory import InMemoryStore

_BOX = "aspire-graph value"


class ServerStore(InMemoryStore):
    """Agents keep plain text in a store, which InMemoryStore takes only in some of its releases."""

    def batch(self, ops: Iterable[Any]) -> list[Any]:
        return list(map(_unboxed, super().batch(list(map(_boxed, ops)))))

    async def abatch(self, ops: Iterable[Any]) -> list[Any]:
        return list(map(_unboxed, await super().abatch(list(map(_boxed, ops)))))


def _boxed(operation: Any) -> Any:
    value: Any = operation.value if isinstance(operation, PutOp) else None
    if value is None or isinstance(value, Mapping):
        return operation
    return operation._replace(value={_BOX: value})


def _unboxed(result: Any) -> Any:
    if isinstance(result, list):
        return list(map(_unboxed, result))
    if isinstance(result, Item) and _BOX in result.value:
        result = copy.copy(result)
        result.value = result.value[_BOX]
    return result
