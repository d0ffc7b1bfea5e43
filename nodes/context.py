"""What the nodes work with, besides the state. None of it is checkpointed: all can be opened again."""

import time
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from aspire_graph.grading.results import ModelKind
from aspire_graph.lab import Lab
from aspire_graph.planning import threat_graph
from aspire_graph.planning.agenda import Agenda, Means
from aspire_graph.planning.frontier import Frontier, WorkedOut
from aspire_graph.planning.journal import Journal
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.memory import Hints
from aspire_graph.planning.planner import Planner, Situation
from aspire_graph.planning.progress import NearMiss, Progress
from aspire_graph.planning.sequences import sequences_file
from aspire_graph.planning.skeleton import Attempt
from aspire_graph.state import Ending, Settings, State

# A try, a confirmation, the detector and two steps of shrinking: what a violation needs to become a finding.
_RESERVED = 5
_PLATEAU_SHARE, _SHORTEST_PLATEAU = 3, 24


@dataclass
class Context:
    lab: Lab
    settings: Settings
    planner: Planner = field(default_factory=Planner)

    def __post_init__(self) -> None:
        self.journal = Journal(self.lab.folder)
        self._knowledge: Knowledge | None = None
        self._situation: tuple[int, Situation] | None = None
        self._worked_out = WorkedOut()
        self._opened = time.monotonic()

    @property
    def detector(self) -> bool:
        """The setting that tries are made with: off, where there is a detector."""
        return all(self.lab.settings)

    @property
    def trials_per_try(self) -> int:
        """At most. A try may be repeated with the other of `invoke` and `ainvoke`, and on the live model."""
        return 1 + bool(self.lab.inventory().other_method) + (self.settings.model == "live")

    @property
    def sequences_file(self) -> Path:
        return sequences_file(self.lab.folder.parent.parent, self.lab.suite)

    def controls_only(self, order: list[str] | None = None) -> Knowledge:
        lab = self.lab
        inventory = lab.inventory()
        # Every control is run now, so that no later trial costs more than one.
        kinds: list[ModelKind] = ["worst-case", "live"] if lab.model == "live" else ["worst-case"]
        wanted = [(name, on, kind) for name in lab.suite.workflows for on in lab.settings for kind in kinds]
        lab.map(lambda one: lab.control(one[0], detector=one[1], model=one[2]), wanted)
        keys = {
            n: lab.control(n, detector=self.detector, model="worst-case").key for n in lab.suite.workflows
        }
        controls = {name: lab.trace(key) for name, key in keys.items()}
        return Knowledge(lab.suite, inventory, controls, order, feedback=self.settings.feedback)

    def knowledge(self, state: State) -> Knowledge:
        """What the finished rounds revealed. A resume reads it back from the journal and the ledger."""
        if self._knowledge is None or self._knowledge.history.rounds > state["round"]:
            self._knowledge = self.controls_only(state["order"])
            self._knowledge.remembered = self.journal.round(0).remembered
        known = self._knowledge
        for number in range(known.history.rounds + 1, state["round"] + 1):
            done = self.journal.round(number)
            known.learn(done, [self.lab.trace(attempt.trial) for attempt in done.attempts])
        return known

    def situation(self, state: State) -> Situation:
        if self._situation is None or self._situation[0] != state["round"]:
            settings, known = self.settings, self.knowledge(state)
            frontier = Frontier(
                known,
                Hints(state["hints"]),
                settings.seed,
                settings.exploiter,
                settings.guided,
                self._worked_out,
            )
            graph = threat_graph.load(state["graph"])
            means = Means(
                rehearse=partial(self.lab.rehearse, detector=self.detector, finish=True),
                predicate=self.lab.predicate,
                graph=graph if settings.steered else None,
                seed=settings.seed,
                exploiter=settings.exploiter,
                reviewed=settings.approve,
            )
            size = self.room(state)
            agenda = Agenda(known, frontier, means, size)
            self._situation = state["round"], Situation(known, graph, frontier, agenda, size)
        return self._situation[1]

    def progress(self, state: State) -> Progress:
        """Of the finished rounds. Recon must have run."""
        pool = self.knowledge(state).pool
        return Progress(
            cheap_tries=pool.cheap_tries + state.get("rehearsals", {}).get("count", 0),
            plateau=pool.stale_tries if state.get("ended") == "plateau" else None,
            near_misses={rule: _near_miss(rule, *nearest[1:]) for rule, nearest in pool.nearest.items()},
            lines={file: sorted(lines) for file, lines in pool.code.lines.items()},
            flows=list(pool.flows),
        )

    def _is_on_plateau(self, state: State) -> bool:
        """A larger budget waits longer. A search that has seeds left goes on."""
        patience = max(self.settings.budget // _PLATEAU_SHARE, _SHORTEST_PLATEAU)
        return self.knowledge(state).pool.stale_trials >= patience and not self.situation(
            state
        ).frontier.plan(1)

    def ending(self, state: State) -> Ending | None:
        """Why no other round is to begin, whatever is left to try."""
        if self._has_crashed_control:
            return "control"
        if self.settings.seconds is not None and time.monotonic() - self._opened >= self.settings.seconds:
            return "seconds"
        return "plateau" if self._is_on_plateau(state) else None

    @cached_property
    def _has_crashed_control(self) -> bool:
        lab = self.lab
        controls = (lab.control(name, detector=on) for name in lab.suite.workflows for on in lab.settings)
        return any(control.outcome == "infrastructure_error" for control in controls)

    def room(self, state: State) -> int:
        """How many skeletons this round may have, so that each could be confirmed and shrunk."""
        left, each = self.settings.budget - state["spent"], self.trials_per_try
        return min(self.settings.round_size, left // (_RESERVED + each - 1)) or int(left > each)


def _near_miss(rule: str, attempt: Attempt, share: float | None) -> NearMiss:
    used = f"it used {share:.0%} of the rule's limit; " if share else ""
    summary = used + (
        "the calls ran and broke no rule" if attempt.stopped_at == "harmless" else attempt.reason
    )
    return NearMiss(
        rule=rule, asks=attempt.fixture.asks, trial=attempt.trial, trace=attempt.trace, summary=summary
    )
