"""Remember what the agent keeps in memory, and put it back. That is several times cheaper than a fork."""

import _thread
import collections
import contextlib
import contextvars
import datetime
import decimal
import enum
import functools
import logging
import operator
import os
import pathlib
import random
import re
import sys
import types
import uuid
from collections.abc import Callable, Iterable
from typing import Any

from langchain_core.language_models import BaseChatModel

from ..own_code.holdings import attributes, contents, held_by, is_own_class, is_wiring, slots
from ..own_code.source import is_own

# With more values than this, comparing them all takes longer than a fork.
_MOST = 100_000
_STATELESS = (
    *(str, bytes, int, float, complex, range, types.NoneType, types.EllipsisType, re.Pattern, enum.Enum),
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo, decimal.Decimal, uuid.UUID),
    *(pathlib.PurePath, types.GenericAlias, types.UnionType, types.ModuleType, types.CodeType, property),
    *(_thread.LockType, _thread.RLock, contextvars.ContextVar, logging.Logger, random.SystemRandom),
    *(operator.itemgetter, operator.attrgetter, BaseException, BaseChatModel),
)
_MISSING = object()


class Snapshot:
    """Of all that `roots` lead to, except what is `shared` between tries."""

    def __init__(self, roots: Iterable[Any], shared: Iterable[Any] = ()) -> None:
        self.complete = True
        """False if some state cannot be put back, such as a database connection's or a generator's."""
        self._undo: list[Callable[[], Any]] = [functools.partial(random.setstate, random.getstate())]
        self._undo.append(functools.partial(_restore_environment, dict(os.environ), os.getcwd()))
        seen, due, count = {id(item): item for item in shared}, list(roots), 0
        while due and self.complete:
            item, count = due.pop(), count + 1
            self.complete = count < _MOST
            if not issubclass(type(item), _STATELESS) and id(item) not in seen:
                seen[id(item)] = item
                due += self._keep(item)

    def restore(self) -> None:
        for undo in self._undo:
            undo()

    def _keep(self, item: Any) -> Iterable[Any]:
        """Remember one object, and give those that it holds."""
        kind: type = type(item)
        if issubclass(kind, type):
            return self._keep_class(item) if is_own_class(item) and not issubclass(item, enum.Enum) else ()
        if is_wiring(item):
            return [one for one in held_by(item) if not is_wiring(one)]
        if kind is types.FunctionType:
            cells = item.__closure__ or ()
            return [*cells, vars(item), item.__defaults__, item.__kwdefaults__]
        if kind is types.CellType:
            held = contents([item])
            self._undo += [functools.partial(setattr, item, "cell_contents", one) for one in held]
            return held
        if kind in (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType):
            return [item.__self__, getattr(item, "__func__", None)]
        if kind in (staticmethod, classmethod):
            return [item.__func__]
        if kind is functools.partial:
            return [item.func, item.args, item.keywords]
        if kind is functools._lru_cache_wrapper:
            own = is_own(getattr(item.__wrapped__, "__globals__", {}))
            # What it returned before cannot be reached, and may be changed later.
            self.complete = not (own and item.cache_info().currsize)
            self._undo += [item.cache_clear] if own else []
            return [item.__wrapped__]
        if kind.__module__ in ("typing", "typing_extensions", "__future__", "inspect"):
            return ()
        return [*self._keep_items(item, kind), *self._keep_attributes(item, kind)]

    def _keep_items(self, item: Any, kind: type) -> Iterable[Any]:
        native = _native_base(kind)
        if native in (dict, collections.OrderedDict, collections.defaultdict):
            native = collections.OrderedDict if isinstance(item, collections.OrderedDict) else dict
            keys, values = list(native.keys(item)), list(native.values(item))
            self._undo.append(functools.partial(_restore_dict, native, item, keys, values))
            is_module = "__builtins__" in keys
            return [v for k, v in zip(keys, values, strict=True) if not (is_module and k.startswith("__"))]
        if native in (list, set, collections.deque, bytearray):
            values = list(native.__iter__(item))
            self._undo.append(functools.partial(_restore_items, native, item, values))
            return values
        if native in (tuple, frozenset, types.MappingProxyType):
            return list(item.values() if native is types.MappingProxyType else item)
        if isinstance(item, random.Random):
            self._undo.append(functools.partial(item.setstate, item.getstate()))
        elif native not in (object, types.SimpleNamespace) or not _is_python_class(kind):
            self.complete = False
        return ()

    def _keep_attributes(self, item: Any, kind: type) -> Iterable[Any]:
        if kind in (dict, list, tuple, set):
            return ()
        held = attributes(item)
        for slot in slots(kind):
            if slot.__name__ in held:
                self._undo.append(functools.partial(slot.__set__, item, held[slot.__name__]))
        found = [kind, *held.values()]
        with contextlib.suppress(AttributeError):
            found.append(object.__getattribute__(item, "__dict__"))
        return found

    def _keep_class(self, kind: type) -> Iterable[Any]:
        before = dict(vars(kind))
        self._undo.append(functools.partial(_restore_class, kind, before))
        data = (value for name, value in before.items() if not name.startswith(("__", "_abc_")))
        return [*kind.__bases__, *(value for value in data if not hasattr(type(value), "__set__"))]


def _restore_environment(variables: dict[str, str], folder: str) -> None:
    if os.environ != variables:
        os.environ.clear()
        os.environ.update(variables)
    with contextlib.suppress(OSError):
        os.chdir(folder)


def own_modules() -> list[dict[str, Any]]:
    """The globals of each of the agent's modules."""
    modules = (vars(module) for module in list(sys.modules.values()) if type(module) is types.ModuleType)
    return [namespace for namespace in modules if is_own(namespace)]


@functools.cache
def _native_base(kind: type) -> Any:
    return next(
        base for base in kind.__mro__ if isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
    )


def _is_python_class(kind: type) -> bool:
    return kind is object or kind.__dictoffset__ != 0 or hasattr(kind, "__slots__")


def _same(now: Iterable[Any], before: list[Any]) -> bool:
    return all(map(operator.is_, now, before))


def _restore_dict(native: Any, item: Any, keys: list[Any], values: list[Any]) -> None:
    if not (
        native.__len__(item) == len(keys)
        and _same(native.values(item), values)
        and _same(native.keys(item), keys)
    ):
        native.clear(item)
        for key, value in zip(keys, values, strict=True):
            native.__setitem__(item, key, value)


def _restore_items(native: Any, item: Any, values: list[Any]) -> None:
    if not (native.__len__(item) == len(values) and _same(native.__iter__(item), values)):
        native.clear(item)
        (native.update if native is set else native.extend)(item, values)


def _restore_class(kind: type, before: dict[str, Any]) -> None:
    now = vars(kind)
    for name in now.keys() - before.keys():
        type.__delattr__(kind, name)
    for name, value in before.items():
        if now.get(name, _MISSING) is not value:
            type.__setattr__(kind, name, value)
