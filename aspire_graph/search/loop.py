"""The search's graph on its checkpoints: see where it stands, and run its next node."""

from pathlib import Path
from typing import Any, cast

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig
from langgraph.runtime import Runtime
from langsmith import tracing_context

from aspire_graph.graph import build_graph
from aspire_graph.nodes.context import Context
from aspire_graph.nodes.ending import end_by_hand
from aspire_graph.planning.skeleton import Finding, Skeleton
from aspire_graph.search.folder import RESULT
from aspire_graph.search.status import Status
from aspire_graph.search.storage import Storage
from aspire_graph.state import State


class Loop:
    def __init__(self, folder: Path, storage: Storage, jobs: int) -> None:
        self._folder = folder
        self._config: RunnableConfig = {"configurable": {"thread_id": folder.name}, "max_concurrency": jobs}
        self.graph = build_graph().compile(checkpointer=storage.checkpoints, name="search")

    def state(self) -> State:
        return cast(State, self.graph.get_state(self._config).values)

    def status(self, budget: int, *, running: bool = False) -> Status:
        snapshot = self.graph.get_state(self._config)
        state = cast(State, snapshot.values)
        # A node whose writes were saved just before a kill is done, but the step that it is in is not.
        tasks = [task.name for task in snapshot.tasks]
        return Status(
            run_id=self._folder.name,
            next=next(iter(tasks), None) if "round" in state or state.get("ended") else "recon",
            round=state.get("round", 0),
            spent=state.get("spent", 0),
            budget=budget,
            skeletons=[Skeleton.model_validate(written) for written in state.get("skeletons", [])],
            findings=[Finding.model_validate(written) for written in state.get("findings", [])],
            waiting=bool(snapshot.interrupts) and bool(snapshot.next),
            running=running,
            finished=(self._folder / RESULT).exists(),
            mark=snapshot.config["configurable"].get("checkpoint_id", ""),
        )

    def end(self, state: State, context: Context) -> None:
        """As if a review had stopped it, whichever node is next."""
        last = end_by_hand(state, Runtime(context=context, store=self.graph.store))
        with tracing_context(enabled=False):
            self.graph.update_state(self._config, last, as_node="approval")

    def step(self, given: Any, context: Context, callback: BaseCallbackHandler | None) -> None:
        config: RunnableConfig = {**self._config, "callbacks": [callback] if callback else []}
        # LangSmith's variables in the environment are meant for the user's agent, not for this graph.
        with tracing_context(enabled=False):
            self.graph.invoke(given, config, context=context, interrupt_after="*", durability="sync")
