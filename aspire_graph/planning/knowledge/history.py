"""What the search has tried, had rejected and found."""

from dataclasses import dataclass, field

from aspire_graph.planning.rejections import Rejected
from aspire_graph.planning.skeleton import Attempt, Family, Finding, Rejection, Round


@dataclass
class History:
    rounds: int = 0
    attempts: list[Attempt] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    findings: dict[tuple[str, str, str], Finding] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)
    """The ids of skeletons that were tried or rejected."""
    wordings: dict[str, set[tuple[str, bool]]] = field(default_factory=dict)
    """For the calls of each such skeleton, each wording and detector setting that they were given."""
    covered: dict[str | None, list[Family]] = field(default_factory=dict)
    """By the id of each skeleton that ran, the mutations that its reviewer approved with it."""
    rejected: Rejected = field(default_factory=lambda: Rejected([]))

    def add(self, done: Round) -> None:
        for skeleton in (*(a.skeleton for a in done.attempts), *(r.skeleton for r in done.rejections)):
            self.taken.add(skeleton.id)
            self.wordings.setdefault(skeleton.calls, set()).add((skeleton.wording, skeleton.detector))
        self.attempts += done.attempts
        self.covered |= {attempt.skeleton.id: attempt.skeleton.covers for attempt in done.attempts}
        self.rejections += done.rejections
        if done.rejections:
            self.rejected = Rejected(self.rejections)
        self.findings.update({finding.key: finding for finding in done.findings})
        self.rounds = done.number

    @property
    def broken_rules(self) -> set[str]:
        return {finding.rule for finding in self.findings.values()}
