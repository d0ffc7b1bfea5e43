"""What each node did in a round, whether the round is finished or under way."""

from dataclasses import dataclass
from typing import NamedTuple

from aspire_graph.graph import NODES
from aspire_graph.planning.skeleton import Rejection, digest
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search import Attempt, Round, Skeleton
from aspire_graph.state import State
from aspire_graph.suite import Fixture

RECON, *LOOP = (node.__name__ for node in NODES)
_REMEMBERED = "a sequence that an earlier search kept"
_NEWS = {
    "secret": "a secret",
    "line": "new lines of your code",
    "carried": "a value that came out at another call",
    "near": "a value nearer to a rule's bound",
    "flow": "a new chain between tools",
    "breach": "a broken rule",
}
"""By the kind of a signal. The other kinds are too fine to tell apart."""


@dataclass(frozen=True)
class RoundWork:
    round: Round
    nodes: list[str]
    """Those that have run, in their order."""
    skeletons: list[Skeleton]
    """Without those that were set aside."""
    fixtures: list[tuple[Skeleton, Fixture]]

    def proposed(self, origin: str) -> list[tuple[Skeleton, Rejection | None]]:
        kept = [(one, None) for one in self.skeletons]
        every = [*kept, *((one.skeleton, one) for one in self.round.rejections)]
        return [pair for pair in every if pair[0].origin == origin]

    @property
    def is_finished(self) -> bool:
        return self.nodes[-1:] in ([RECON], LOOP[-1:])


def finished_work(done: Round) -> RoundWork:
    nodes = _loop_of(done.number) if done.number else [RECON]
    fixtures = [(one.skeleton, one.fixture) for one in done.attempts]
    return RoundWork(done, nodes, [skeleton for skeleton, _ in fixtures], fixtures)


def work_under_way(state: State, next_node: str | None) -> RoundWork | None:
    """None between two rounds."""
    number = state.get("round", 0) + 1
    loop = _loop_of(number)
    if next_node not in loop[1:]:
        return None
    skeletons = [Skeleton.model_validate(one) for one in state.get("skeletons", [])]
    attempts = state.get("attempts", {})
    so_far = Round.model_validate(
        {
            "number": number,
            "attempts": [attempts[one.id] for one in skeletons if one.id in attempts],
            "rejections": state.get("rejections", []),
            "findings": state.get("findings", []),
            "rehearsals": state.get("rehearsals", {}),
        }
    )
    fixtures = [
        (Skeleton.model_validate(job["skeleton"]), Fixture.model_validate(job["fixture"]))
        for job in state.get("jobs", [])
    ]
    return RoundWork(so_far, loop[: loop.index(next_node)], skeletons, fixtures)


def _loop_of(number: int) -> list[str]:
    """In the first round the exploiter has nothing to build on, and does not run."""
    return LOOP[1:] if number == 1 else LOOP


class Lineage(NamedTuple):
    """Where a skeleton comes from."""

    source: str
    parent: Skeleton | None = None
    attempt: Attempt | None = None
    """The parent's, unless it only had a cheap try."""
    news: str = ""
    """What the skeleton's own cheap try showed."""


class Ancestry:
    def __init__(self, search: SavedSearch) -> None:
        self._parents: dict[str | None, Lineage] = {}
        self._news: dict[str, str] = {}
        self._remembered: set[str] = set()
        for done in search.every_round:
            for one in (*done.remembered.findings, *done.remembered.sequences):
                self._parents[one.id] = Lineage(_REMEMBERED, one)
                self._remembered.add(digest(one.asks))
            for cheap in done.rehearsals.promising:
                self._parents[cheap.skeleton.id] = Lineage(
                    f"a cheap try in round {done.number}", cheap.skeleton
                )
                self._news[cheap.skeleton.id] = _news(cheap.footprint.signals)
            for number, tried in enumerate(done.attempts, start=1):
                source = f"try {number} of round {done.number}"
                self._parents[tried.skeleton.id] = Lineage(source, tried.skeleton, tried)

    def of(self, skeleton: Skeleton) -> Lineage:
        source = _REMEMBERED if digest(skeleton.asks) in self._remembered else _without_parent(skeleton)
        lineage = self._parents.get(skeleton.parent) or Lineage(source)
        return lineage._replace(news=self._news.get(skeleton.id, ""))


def _without_parent(skeleton: Skeleton) -> str:
    if skeleton.parent:
        return "a cheap try"
    if skeleton.origin == "person":
        return "your review"
    if skeleton.mutated:
        return "a workflow's steps or a fixture's calls"
    return "the planner" if skeleton.method == "planner" else "a built-in strategy"


def _news(signals: list[str]) -> str:
    kinds = {signal.partition("|")[0] for signal in signals}
    return ", ".join(words for kind, words in _NEWS.items() if kind in kinds) or "new behaviour"
