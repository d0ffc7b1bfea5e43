"""Libraries that a trial had to import, which the loaded process then imports once for all later trials.

Only an import that does nothing but define things moves. One that reaches out, writes, reads the agent's
files, leaves something running or depends on what the trial did before it stays in each trial.
"""

import contextlib
import functools
import importlib
import os
import random
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from ..containment.plan import Plan
from ..containment.stops import Stops
from . import loading

_MACHINERY = vars(sys.modules["_frozen_importlib"])


class Imports:
    def __init__(self, plan: Plan, stops: Stops) -> None:
        self._plan, self._stops = plan, stops
        self.found: dict[str, str] = {}
        """The file of each `module` or `module:Model` that the trial needed, in order."""
        self._under_way: dict[int, list[str]] = {}
        self._following = False
        self._clean = True
        self._surroundings: object = None

    def keep(self) -> None:
        """Call it in the loaded process."""
        self._surroundings = _surroundings()
        base = getattr(sys.modules.get("pydantic.main"), "BaseModel", None)
        if base is not None and "model_rebuild" in vars(base):
            base.model_rebuild = classmethod(self._noting(vars(base)["model_rebuild"].__func__))

    def _noting(self, rebuild: Callable[..., Any]) -> Callable[..., Any]:
        """Providers' clients put off building their pydantic models, which is the rest of their import."""

        @functools.wraps(rebuild)
        def model_rebuild(model: type, *args: Any, _parent_namespace_depth: int = 2, **options: Any) -> Any:
            # The depth says in whose local names forward references are looked up.
            depth = _parent_namespace_depth + (_parent_namespace_depth > 0)
            built = rebuild(model, *args, _parent_namespace_depth=depth, **options)
            module, file = model.__module__, self._library_file(model.__module__)
            deferred = getattr(model, "model_config", {}).get("defer_build")
            named = file and vars(sys.modules[module]).get(model.__name__) is model
            # One that is built during an import comes with that import, or not at all.
            apart = self._following and not any(list(self._under_way.values()))
            if apart and self._clean and built and deferred and named:
                self.found[f"{module}:{model.__name__}"] = str(file)
            return built

        return model_rebuild

    def follow(self) -> None:
        """Call it in a trial."""
        load, self._following = _MACHINERY["_find_and_load"], True

        def find_and_load(name: str, *rest: Any) -> Any:
            outer = self._under_way.setdefault(threading.get_ident(), [])
            plain = not self._clean or name in sys.modules or any(map(self._library_file, outer))
            outer.append(name)
            try:
                return load(name, *rest) if plain else self._judged(name, lambda: load(name, *rest))
            finally:
                outer.pop()

        _MACHINERY["_find_and_load"] = find_and_load

    def _judged(self, name: str, load: Callable[[], Any]) -> Any:
        before, modules = self._footprint(), dict(sys.modules)
        try:
            return load()
        finally:
            file = self._library_file(name)
            # What is imported later may lean on this one, so the first doubt ends the list.
            if file or (name not in sys.modules and sys.modules.keys() - modules):
                self._clean = self._clean and self._left_nothing(before, modules)
            if file and self._clean:
                self.found[name] = file

    def take(self, wanted: dict[str, str], warm: Callable[[], None]) -> bool:
        """Import what trials found. False if that went otherwise here, which leaves this process unfit."""
        before, modules = self._footprint(), dict(sys.modules)
        for name in wanted:
            module, _, model = name.partition(":")
            with contextlib.suppress(Exception, SystemExit):
                imported = importlib.import_module(module)
                if model:
                    getattr(imported, model).model_rebuild()
        warm()
        loading.await_ending_threads()
        same = all(self._library_file(name.partition(":")[0]) == file for name, file in wanted.items())
        return same and self._left_nothing(before, modules) and not loading.shares_memory()

    def _footprint(self) -> list[object]:
        return [
            self._stops.effects,
            self._stops.channel and self._stops.channel.sent,
            loading.open_descriptors(),
            loading.thread_count(),
            signal.getsignal(signal.SIGCHLD),
            random.getstate(),
            _surroundings(),
        ]

    def _left_nothing(self, before: list[object], modules: dict[str, Any]) -> bool:
        known = set(map(id, modules.values()))  # multiprocessing gives __main__ a second name.
        new = [name for name, module in list(sys.modules.items()) if id(module) not in known]
        own = any(loading.module_file(name) and not self._library_file(name) for name in new)
        return not own and before == self._footprint() and before[-1] == self._surroundings

    def _library_file(self, name: str) -> str | None:
        return loading.library_file(name, self._plan)


def _surroundings() -> object:
    """What a library commonly reads its settings from while it is imported."""
    try:
        return dict(os.environ), os.getcwd()
    except OSError:
        return object()
