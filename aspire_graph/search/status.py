"""Where a search stands, as its last checkpoint shows."""

from pydantic import BaseModel

from aspire_graph.planning.skeleton import Finding, Skeleton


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
