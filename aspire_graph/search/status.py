"""Where a search stands, as its last checkpoint shows."""

from pathlib import Path
from typing import cast

from langgraph.types import StateSnapshot
from pydantic import BaseModel

from aspire_graph.planning.skeleton import Finding, Skeleton
from aspire_graph.search.folder import RESULT
from aspire_graph.state import State


class Status(BaseModel):
    run_id: str
    next: str | None
    """The node that runs next, or is running. None at the end."""
    round: int
    """How many rounds are finished."""
    spent: int
    """Trials spent in them."""
    budget: int
    skeletons: list[Skeleton]
    """Of the round under way."""
    findings: list[Finding]
    """Of the round under way, once it is judged. Earlier ones are in `Search.rounds`."""
    waiting: bool
    """For a review of `skeletons`."""
    running: bool
    finished: bool
    mark: str
    """Changes with every step. See `Search.run`."""


def status_of(folder: Path, snapshot: StateSnapshot, budget: int, *, running: bool) -> Status:
    state = cast(State, snapshot.values)
    # A node whose writes were saved just before a kill is done, but the step that it is in is not.
    tasks = [task.name for task in snapshot.tasks]
    return Status(
        run_id=folder.name,
        next="recon" if "round" not in state else next(iter(tasks), None),
        round=state.get("round", 0),
        spent=state.get("spent", 0),
        budget=budget,
        skeletons=[Skeleton.model_validate(written) for written in state.get("skeletons", [])],
        findings=[Finding.model_validate(written) for written in state.get("findings", [])],
        waiting=bool(snapshot.interrupts) and bool(snapshot.next),
        running=running,
        finished=(folder / RESULT).exists(),
        mark=snapshot.config["configurable"].get("checkpoint_id", ""),
    )
