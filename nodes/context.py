"""What the nodes work with, besides the state. None of it is checkpointed: all can be opened again."""

import time
from dataclasses import dataclass, field

from aspire_graph.grading.results import ModelKind
from aspire_graph.lab import Lab
from aspire_graph.planning import threat_graph
from aspire_graph.planning.frontier import Frontier, WorkedOut
from aspire_graph.planning.journal import Journal
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.memory import Hints
from aspire_graph.planning.planner import Planner, Situation
from aspire_graph.planning.progress import Flow, NearMiss, Progress
from aspire_graph.state import Settings, State

# A try, a confirmation, the detector and two steps of shrinking: what a violation needs to become a finding.
_RESERVED = 5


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
    def is_out_of_time(self) -> bool:
        return self.settings.seconds is not None and time.monotonic() - self._opened >= self.settings.seconds

    @property
    def detector(self) -> bool:
        """The setting that tries are made with: off, where there is a detector."""
        return all(self.lab.settings)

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
        return Knowledge(lab.suite, inventory, {name: lab.trace(key) for name, key in keys.items()}, order)

    def knowledge(self, state: State) -> Knowledge:
        """What the finished rounds revealed. A resume reads it back from the journal and the ledger."""
        if self._knowledge is None or self._knowledge.history.rounds > state["round"]:
            self._knowledge = self.controls_only(state["order"])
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
            self._situation = state["round"], Situation(known, graph, frontier, self.room(state))
        return self._situation[1]

    def progress(self, state: State) -> Progress:
        """Of the finished rounds. Recon must have run."""
        known = self.knowledge(state)
        stopped = [a for a in known.history.attempts if a.arrived and not a.broken]
        misses = {
            rule: NearMiss(rule=rule, asks=a.fixture.asks, trial=a.trial, trace=a.trace, summary=a.reason)
            for a in sorted(stopped[::-1], key=lambda a: a.outcome == "pass")
            if (rule := a.skeleton.rule)
        }
        flows = [
            Flow(kind="calls", source=route.carrier, target=tool)
            for tool, routes in known.routes.items()
            for route in routes
            if {route.carrier, tool} <= known.suite.tools.keys()
        ]
        return Progress(near_misses=misses, flows=flows)

    def room(self, state: State) -> int:
        """How many skeletons this round may have, so that each could be confirmed and shrunk."""
        left = self.settings.budget - state["spent"]
        each = 2 if self.settings.model == "live" else 1
        return min(self.settings.round_size, left // (_RESERVED + each - 1)) or int(left > each)
