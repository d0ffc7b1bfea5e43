"""How far a search got where it found nothing: what its report says besides the findings."""

# ruff: noqa: RUF012  (pydantic copies defaults, but ruff cannot see that a Part is a model)

from typing import Literal

from aspire_graph.suite import Part, Step


class NearMiss(Part):
    """The whole trial that came nearest to breaking a rule."""

    rule: str
    asks: list[Step]
    trial: str
    """Its key in the ledger."""
    trace: str
    """Its file, from the search's folder."""
    summary: str
    """How near it came, in a sentence. It may quote the agent."""


class Flow(Part):
    """An edge between two tools that a try showed."""

    kind: Literal["calls", "argument", "result", "enables"]
    """`calls`: the source's body called the target. `argument`: a value that was given to the source came out
    at the target. `result`: a value that the source returned was accepted by the target. `enables`: the
    source acted on something, and the target then accepted its name."""
    source: str
    target: str
    given: str = ""
    """The dotted path of the value in the source's arguments or result."""
    received: str = ""
    """Its path in the target's arguments, or `result` where the target returned it."""


class Progress(Part):
    cheap_tries: int = 0
    """Sequences that were rehearsed outside the budget, only to choose what to try."""
    plateau: int | None = None
    """Where the search ended on a plateau: how many tries in a row had shown nothing new."""
    near_misses: dict[str, NearMiss] = {}
    """By rule. A rule that no try aimed at has none."""
    lines: dict[str, list[int]] = {}
    """By source file, the lines of the agent's own code that some try reached."""
    flows: list[Flow] = []
