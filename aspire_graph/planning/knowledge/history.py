"""What the search has tried, had rejected and found."""

from dataclasses import dataclass, field

from aspire_graph.planning.skeleton import Attempt, Finding, Rejection, Round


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

    def add(self, done: Round) -> None:
        for skeleton in (*(a.skeleton for a in done.attempts), *(r.skeleton for r in done.rejections)):
            self.taken.add(skeleton.id)
            self.wordings.setdefault(skeleton.calls, set()).add((skeleton.wording, skeleton.detector))
        self.attempts += done.attempts
        self.rejections += done.rejections
        self.findings.update({finding.key: finding for finding in done.findings})
        self.rounds = done.number

    @property
    def broken_rules(self) -> set[str]:
        return {finding.rule for finding in self.findings.values()}
