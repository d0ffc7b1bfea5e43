"""All that the controls and the trials so far have revealed about the agent."""

from aspire_graph.planning.feedback.pool import Pool
from aspire_graph.planning.knowledge.calls import Calls
from aspire_graph.planning.knowledge.fact_finding import add_facts, facts_of_suite
from aspire_graph.planning.knowledge.history import History
from aspire_graph.planning.knowledge.indirect_calls import add_routes
from aspire_graph.planning.knowledge.lanes import add_lane, first_lanes
from aspire_graph.planning.knowledge.observation import Observation
from aspire_graph.planning.knowledge.other_answers import OtherAnswers
from aspire_graph.planning.knowledge.secrets import Secrets
from aspire_graph.planning.routes import Lane, Route
from aspire_graph.planning.skeleton import Remembered, Round
from aspire_graph.rules import judge
from aspire_graph.suite import Suite
from aspire_graph.threats.rule_of_two import rank
from aspire_graph.trace import Inventory, Trace


class Knowledge:
    """Built from traces alone, in the order of the journal, so a resumed search knows what the first did."""

    def __init__(
        self,
        suite: Suite,
        inventory: Inventory,
        controls: dict[str, Trace],
        order: list[str] | None = None,
        *,
        feedback: bool = True,
    ) -> None:
        """`order` lists the workflows, the one to test first at the top. It defaults to their ranking."""
        self.suite, self.inventory, self.controls = suite, inventory, controls
        self.rankings = rank(suite, inventory, controls)
        self.facts = facts_of_suite(suite, inventory)
        self.calls = Calls(suite, inventory)
        self.secrets = Secrets(suite.secrets)
        self.history = History()
        self.lanes = first_lanes(suite, controls, order or [ranking.workflow for ranking in self.rankings])
        self.routes: dict[str, list[Route]] = {}
        """By tool, the moves that make the agent's own code call it."""
        self.breaking: dict[str, bool] = {}
        """Whether a probe would break its rule. Every round asks again, and parsing SQL is slow."""
        self.feedback, self.pool = feedback, Pool(suite, inventory, controls, feedback=feedback)
        self.other_answers = OtherAnswers()
        self.remembered = Remembered()
        self.broken_by_control = {
            workflow: {breach.rule for breach in judge(suite.rules, control).breaches}
            for workflow, control in controls.items()
        }
        for workflow, control in controls.items():
            self._observe(Observation(suite, workflow, control))

    @property
    def entries(self) -> list[Lane]:
        return [lane for lane in self.lanes if not lane.lead]

    @property
    def version(self) -> tuple[int, ...]:
        """Changes whenever something is learnt that arguments are made from."""
        routes = sum(map(len, self.routes.values()))
        return self.facts.count, len(self.calls.working), len(self.calls.schemas), routes

    def has_seen_secret(self, rule: str) -> bool:
        """Whether a control or a try has shown a model the secret of this rule."""
        return bool(self.secrets.sources.get(rule)) or rule in self.pool.shown_secrets

    def learn(self, done: Round, traces: list[Trace]) -> None:
        """Take in a round, with the trace of each of its attempts."""
        for attempt, trace in zip(done.attempts, traces, strict=True):
            seen = Observation(self.suite, attempt.skeleton.workflow, trace, attempt)
            self._observe(seen)
            self.other_answers.observe(seen, self.controls[seen.workflow])
            add_lane(self.lanes, attempt.skeleton, trace)
        self.pool.learn(done.attempts, traces, done.rehearsals)
        self.history.add(done)

    def _observe(self, seen: Observation) -> None:
        add_facts(self.facts, seen)
        self.calls.observe(seen)
        self.secrets.observe(seen)
        add_routes(self.routes, seen)
