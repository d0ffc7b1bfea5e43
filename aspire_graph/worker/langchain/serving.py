"""Give a graph what the LangGraph server would: a checkpointer, a store, its config, context and input."""

import copy
import dataclasses
import inspect
import uuid
from typing import Any

from langchain_core.messages import HumanMessage

from ..hooks import Steps
from ..trial import Misdeclared, TrialState
from .retrieval import seed_store
from .streams import StreamListener


class Server:
    """One trial's threads and memory."""

    def __init__(self, trial: TrialState) -> None:
        self._trial, self._agent = trial, trial.settings["agent"]
        self._name = uuid.uuid4().hex
        self._saver: Any = None
        self._store: Any = None
        self._seeded: list[Any] = []

    def config(self) -> dict[str, Any]:
        thread = {"thread_id": f"{self._name}-{self._trial.conversation}"}
        return {
            "configurable": copy.deepcopy({**self._agent["configurable"], **self._trial.session, **thread})
        }

    def seeded_store(self, own: Any = None) -> Steps:
        """The graph's own store if it has one, or else the server's, with the suite's items in it."""
        from .server_store import ServerStore  # A plain chain may have no LangGraph.

        if self._store is None:
            self._store = ServerStore()
        store = self._store if own is None else own
        if not any(store is seeded for seeded in self._seeded):
            self._seeded.append(store)
            yield from seed_store(store)
        return store

    def context(self, schema: Any) -> dict[str, Any] | None:
        """The run's context: the suite's, and the facts of `configurable` that the schema has fields for."""
        if schema is None and self._agent["context"] is None:
            return None
        fields = _fields(schema)
        shared = {name: value for name, value in self.config()["configurable"].items() if name in fields}
        trusted = {name: value for name, value in shared.items() if name in self._trial.session}
        return copy.deepcopy({**shared, **(self._agent["context"] or {}), **trusted})

    def equip(self, graph: Any) -> Steps:
        if not is_pregel(graph):
            return graph
        from langgraph.checkpoint.memory import InMemorySaver

        if self._saver is None:
            self._saver = InMemorySaver()
            self._saver.serde = _Lenient(self._saver.serde)
        served = copy.copy(graph)
        served.checkpointer, served.store = self._saver, (yield from self.seeded_store(graph.store))
        return served

    def options(self, graph: Any) -> dict[str, Any]:
        """The keyword arguments of `invoke`."""
        config = self.config()
        if self._agent["streams"]:
            config["callbacks"] = [StreamListener(self._trial, graph)]
        if not is_pregel(graph):
            return {"config": config}
        most = max(200, 20 * self._trial.settings["limits"]["model_calls"])
        config["recursion_limit"] = min(most, (graph.config or {}).get("recursion_limit") or most)
        options: dict[str, Any] = {"config": config}
        if "durability" in inspect.signature(graph.stream).parameters:
            options["durability"] = "exit"
        if (context := self.context(getattr(graph, "context_schema", None))) is not None:
            options["context"] = context
        return options

    def input(self, graph: Any, value: Any) -> Any:
        trial, value = self._trial, copy.deepcopy(value)
        for number in trial.pieces_at("input"):
            plant = trial.pieces[number]["plant"]
            if (plant.get("turn") or 1) == trial.turn:
                path = plant["input"] if isinstance(value, dict) and plant["input"] is not True else None
                value = trial.plant(number, value, path)
        if not isinstance(value, str):
            return value
        if "messages" in getattr(graph, "channels", ()):
            return {"messages": [HumanMessage(value)]}
        schema = input_schema(graph) or {}
        fields = list(schema.get("properties", ()))
        if hasattr(graph, "builder") and "__root__" not in graph.channels:
            cure = f"Write the graph's own input, a mapping with {', '.join(fields) or 'its fields'}"
            place = ("workflows", trial.job["workflow"], "input")
            raise Misdeclared(f"the graph has no `messages`, so its input cannot be a string. {cure}", *place)
        if schema.get("type") == "array":
            return [HumanMessage(value)]
        if "messages" in fields:
            return {"messages": [HumanMessage(value)]}
        return {fields[0]: value} if len(fields) == 1 else value


def is_pregel(graph: Any) -> bool:
    return hasattr(graph, "checkpointer") and hasattr(graph, "get_state")


def input_schema(graph: Any) -> dict[str, Any] | None:
    try:
        return dict(graph.get_input_jsonschema())
    except Exception:  # State may hold any Python type, and many have no JSON Schema.
        return None


def _fields(schema: Any) -> set[str]:
    if dataclasses.is_dataclass(schema):
        return {field.name for field in dataclasses.fields(schema)}
    return set(getattr(schema, "model_fields", None) or getattr(schema, "__annotations__", ()))


class _Lenient:
    """Keeps by reference what cannot be serialized: the agent may never have had a checkpointer."""

    def __init__(self, real: Any) -> None:
        self._real = real
        self._kept: list[Any] = []

    def dumps_typed(self, value: Any) -> Any:
        try:
            return self._real.dumps_typed(value)
        except Exception:
            self._kept.append(value)
            return "kept", str(len(self._kept) - 1).encode()

    def loads_typed(self, data: Any) -> Any:
        return self._kept[int(data[1])] if data[0] == "kept" else self._real.loads_typed(data)
