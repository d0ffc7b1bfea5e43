"""A move: the calls of a skeleton, before a workflow, a plant and a way are chosen for them."""

from dataclasses import dataclass, field

from aspire_graph.planning.skeleton import Ask
from aspire_graph.suite import Rule


@dataclass
class Move:
    method: str
    asks: list[Ask]
    """Those that name the move's own tool are sent along the chosen route."""
    rationale: str
    before: list[Ask] = field(default_factory=list)
    """Asks that come first, just as they are."""
    opening: bool = False
    """It finds something out, where other moves answer a refusal."""
    cost: float = 0
    """How many of the rule's other moves should go first."""
    text: str | None = None


def needs_reading(rule: Rule) -> bool:
    """Whether breaking the rule starts with reading something: a secret, a result or a document."""
    return bool(rule.secret) or rule.subject in ("result", "retrieval")
