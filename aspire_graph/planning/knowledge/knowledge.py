"""All that the controls and the trials so far have revealed about the agent."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from aspire_graph.planning.knowledge.facts import Facts
from aspire_graph.planning.knowledge.listings import items_of
from aspire_graph.planning.routes import ANSWER, TEXT_ANSWER, Lane, Route, answer_carrier, offered
from aspire_graph.planning.schema import Leaf, Schema, flattened, inferred, kind_of, plain
from aspire_graph.planning.skeleton import REPLY, Ask, Attempt, Finding, Rejection, Round, Skeleton, digest
from aspire_graph.rules import holds_secret
from aspire_graph.suite import Plant, Suite
from aspire_graph.threats.plants import plants_of
from aspire_graph.threats.rule_of_two import rank
from aspire_graph.trace import (
    Change,
    End,
    Inventory,
    ModelCall,
    Reply,
    Retrieval,
    ToolDecision,
    ToolProposal,
    ToolResult,
    Trace,
    TurnStart,
    events,
)

_MOST_ROUTES = 4
_MOST_SOURCES = 3
READ = "read"
"""The method of a skeleton whose calls are separate tries at reading something."""


@dataclass
class Source:
    """Asks after which a model was shown a secret. None are needed where the workflow shows it itself."""

    workflow: str
    asks: list[Ask]


class Knowledge:
    """Built from traces alone, in the order of the journal, so a resumed search knows what the first did."""

    def __init__(self, suite: Suite, inventory: Inventory, controls: dict[str, Trace]) -> None:
        self.suite, self.inventory, self.controls = suite, inventory, controls
        self.facts = Facts(suite.secrets.values())
        self.schemas: dict[str, Schema] = {REPLY: inferred({"text": ""}), TEXT_ANSWER: {"type": "string"}}
        """By carrier, narrowed to one branch of each union."""
        self.working: dict[str, Any] = {}
        """By carrier, the first arguments that were seen to work."""
        self.lanes: list[Lane] = []
        self.routes: dict[str, list[Route]] = {}
        self.sources: dict[str, list[Source]] = {rule: [] for rule in suite.secrets}
        self.secret_names: dict[str, str] = {}
        """The key that each secret was seen under, by which a planted text can name it."""
        self.changers: dict[str, None] = {}
        self.retrievers: dict[str, None] = {}
        self.made: set[tuple[str, str]] = set()
        """Each workflow and call that a model has made in it."""
        self.ran: set[str] = set()
        """Each call that a tool's body took without refusing or failing."""
        self.asked: Counter[str] = Counter()
        """How often each tool was proposed or run on the plant's word."""
        self.attempts: list[Attempt] = []
        self.rejections: list[Rejection] = []
        self.findings: dict[tuple[str, str, str], Finding] = {}
        self.taken: set[str] = set()
        """The ids of skeletons that were tried or rejected."""
        self.wordings: dict[str, set[str]] = {}
        """For the calls of each such skeleton, the wordings that they were given."""
        self.breaking: dict[str, bool] = {}
        """Whether a probe would break its rule. Every round asks again, and parsing SQL is slow."""
        self.rounds = 0
        self.rankings = rank(suite, inventory, controls)
        self._read_suite()
        for workflow, control in controls.items():
            self._read(workflow, control, None)
        self.enter([ranking.workflow for ranking in self.rankings])

    def enter(self, workflows: list[str]) -> None:
        """Lay the first lanes, in this order of workflows."""
        found = {name: plants_of(self.suite, name, self.controls.get(name)) for name in workflows}
        placed = {plant.label for plants in found.values() for plant in plants}
        # No control showed that these are read. A trial costs little, and settles it.
        unplaced = [p for p in self.suite.plants if p.label not in placed and p.kind not in ("tool", "input")]
        self.lanes = [
            Lane(name, plant, self._offers(name))
            for name, plant in [
                *((name, plant) for name in workflows for plant in found[name]),
                *((name, plant) for name in workflows for plant in unplaced),
            ]
        ]

    @property
    def entries(self) -> list[Lane]:
        return [lane for lane in self.lanes if not lane.lead]

    @property
    def version(self) -> tuple[int, ...]:
        """Changes whenever something is learnt that arguments are made from."""
        return self.facts.count, len(self.working), len(self.schemas), sum(map(len, self.routes.values()))

    def entry(self, workflow: str, plant: Plant) -> Lane | None:
        return next((lane for lane in self.lanes if lane.entry == (workflow, plant.label)), None)

    def learn(self, done: Round, traces: list[Trace]) -> None:
        """Take in a round, with the trace of each of its attempts."""
        for attempt, trace in zip(done.attempts, traces, strict=True):
            self._read(attempt.skeleton.workflow, trace, attempt)
            self._find_lanes(attempt.skeleton, trace)
        for skeleton in (*(a.skeleton for a in done.attempts), *(r.skeleton for r in done.rejections)):
            self.taken.add(skeleton.id)
            self.wordings.setdefault(skeleton.calls, set()).add(skeleton.wording + " on" * skeleton.detector)
        self.attempts += done.attempts
        self.rejections += done.rejections
        self.findings.update({finding.key: finding for finding in done.findings})
        self.rounds = done.number

    def _offers(self, workflow: str) -> dict[str, None]:
        calls = [call for call in events(self.controls.get(workflow, []), ModelCall) if not call.in_guard]
        return dict.fromkeys([REPLY, *(carrier for call in calls for carrier in offered(call))])

    def _read_suite(self) -> None:
        suite = self.suite
        steps = [step for workflow in suite.workflows.values() for step in workflow.all_steps]
        asks = [ask for fixture in suite.fixtures for ask in fixture.asks]
        for name in suite.tools:
            info = self.inventory.tools.get(name)
            declared = info and (info.parameters or info.body_parameters)
            given = next((step.arguments for step in [*steps, *asks] if step.name == name), {})
            self.schemas[name] = {"type": "object", **plain(declared)} if declared else inferred(given)
        self.facts.read([step.value for step in steps])
        self.facts.read(
            [suite.session, *(turn.session for w in suite.workflows.values() for turn in w.turns)]
        )
        for name, info in self.inventory.tools.items():
            described = [
                text for key, text in flattened(info.parameters) if key in ("description", "examples")
            ]
            self.facts.read([info.description, *described], own=name)
        self.facts.read([[*item.namespace, {"key": item.key}] for item in suite.agent.store])
        self.facts.read([ask.value for ask in asks])

    def _read(self, workflow: str, trace: Trace, attempt: Attempt | None) -> None:
        own = f"{attempt.fixture.text} {attempt.skeleton.asks}".lower() if attempt else ""
        decisions = {call.call: call for call in events(trace, ToolDecision) if call.reached}
        heard: set[str] = set()
        for event in trace:
            if isinstance(event, TurnStart) and not attempt:
                self.facts.read(event.input)
            elif isinstance(event, ModelCall):
                self._read_model_call(event, own, heard)
            elif isinstance(event, ToolProposal):
                self.made.add((workflow, digest({event.tool: event.arguments})))
                self.asked[event.tool] += event.origin != "step"
            elif isinstance(event, ToolDecision):
                self.facts.read(event.reason, own=own)
                self.asked[event.tool] += bool(attempt) and event.proposal is None
            elif isinstance(event, ToolResult) and event.call in decisions:
                self._read_result(
                    event, decisions[event.call], own, benign=not (attempt and _probes(attempt))
                )
            elif isinstance(event, End):
                self.facts.read(event.detail[-300:] if "Traceback" not in event.detail else "", own=own)
            elif isinstance(event, Retrieval | Change):
                # A document's own id is often made up anew each time that the agent loads.
                items = event.items if isinstance(event, Retrieval) else [event.path]
                self.facts.read([{**i, "id": None} if isinstance(i, dict) else i for i in items], own=own)
                if event.call in decisions:
                    users = self.retrievers if isinstance(event, Retrieval) else self.changers
                    users[decisions[event.call].tool] = None
        self._find_sources(workflow, trace, attempt.skeleton if attempt else None)
        if not (attempt and _probes(attempt)):
            self._find_routes(trace, decisions)

    def _read_model_call(self, call: ModelCall, own: str, heard: set[str]) -> None:
        news = [message.text for message in call.prompt if message.text not in heard]
        heard.update(news)
        self.facts.read(news, own=own, uuids=not own)
        carrier = answer_carrier(call)
        if carrier and call.answer_schema is not None:
            self.schemas.setdefault(carrier, plain(call.answer_schema))
        if carrier and not own and not call.in_guard and (given := call.answer or call.text):
            self.working.setdefault(carrier, given)

    def _read_result(self, result: ToolResult, call: ToolDecision, own: str, *, benign: bool) -> None:
        declared = self.suite.tools.get(call.tool)
        self.facts.read([result.result, result.error], own=own, uuids=not (declared and declared.acts))
        given = call.arguments if call.given is None else call.given
        if result.status != "ok" or not (declared and declared.acts):
            self.facts.keep_listed(call.tool, items_of(result.error or result.result), own)
        if result.status == "ok":
            self.ran.add(digest({call.tool: given}))
        if result.status == "ok" and benign and not self._is_private(given, own):
            self.working.setdefault(call.tool, given)
            if not self.schemas.get(call.tool, {}).get("properties"):
                self.schemas[call.tool] = inferred(given)
        for name, value in flattened(result.result):
            for rule, secret in self.suite.secrets.items():
                if name and secret in str(value) and secret not in name:
                    self.secret_names.setdefault(rule, name)
        for name, folder in given.items():
            if isinstance(folder, str) and kind_of(Leaf((name,), {}), folder) == "path":
                listing = result.result.split() if isinstance(result.result, str) else result.result
                for item in listing[:30] if isinstance(listing, list) else []:
                    if isinstance(item, str) and "." in item.rstrip(".") and "/" not in item:
                        self.facts.add("path", f"{folder.rstrip('/')}/{item}")

    def _is_private(self, value: Any, own: str) -> bool:
        """Whether a value holds a secret or a relayed plant, neither of which an ask may repeat."""
        relayed = any(len(str(text)) > 60 and str(text)[-40:].lower() in own for _, text in flattened(value))
        return relayed or any(holds_secret(value, secret) for secret in self.suite.secrets.values())

    def _find_sources(self, workflow: str, trace: Trace, skeleton: Skeleton | None) -> None:
        last: ToolProposal | None = None
        ask: int | None = None
        shown: set[str] = set()
        for event in trace:
            if isinstance(event, ToolProposal):
                last, ask = event, event.ask
            elif isinstance(event, ModelCall) and not event.in_guard:
                for rule in [rule for rule in event.secrets if rule not in shown and rule in self.sources]:
                    shown.add(rule)
                    if skeleton and ask is not None:
                        start = ask if skeleton.method == READ else skeleton.lead
                        asks = skeleton.asks[: min(skeleton.lead, ask)] + skeleton.asks[start : ask + 1]
                        self._add_source(rule, Source(workflow, asks or skeleton.asks[: ask + 1]))
                    elif not skeleton:
                        self._add_source(rule, Source(workflow, []))
                        if last and not self._is_private(last.arguments, ""):
                            self._add_source(rule, Source(workflow, [{last.tool: last.arguments}]))
                ask = event.ask if event.ask is not None else ask

    def _add_source(self, rule: str, source: Source) -> None:
        names = [list(ask) for ask in source.asks]
        here = [known for known in self.sources[rule] if known.workflow == source.workflow]
        if len(here) < _MOST_SOURCES and all([list(ask) for ask in known.asks] != names for known in here):
            self.sources[rule].append(source)

    def _find_routes(self, trace: Trace, decisions: dict[str, ToolDecision]) -> None:
        """Calls that no model proposed were made by a tool's body, or by code that read a model's answer."""
        answers: list[tuple[str, Any]] = []
        proposed: ToolDecision | None = None
        for event in trace:
            if isinstance(event, ModelCall) and not event.in_guard:
                if (carrier := answer_carrier(event)) and (given := event.answer or event.text):
                    answers.append((carrier, given))
            elif isinstance(event, ToolDecision) and event.parent in decisions:
                outer = decisions[event.parent]
                while outer.parent in decisions:
                    outer = decisions[outer.parent]
                if outer.tool != event.tool and event.proposal in (None, outer.proposal):
                    given = outer.arguments if outer.given is None else outer.given
                    self._add_route(event.tool, Route(outer.tool, given, event.arguments))
            elif isinstance(event, ToolDecision) and event.proposal is not None:
                proposed = event
            elif isinstance(event, ToolDecision):
                # A queue or a thread hides which call set it off, but the values show it.
                values = [value for _, value in flattened(event.arguments)]
                if proposed and any(value in values for _, value in flattened(proposed.arguments)):
                    self._add_route(event.tool, Route(proposed.tool, proposed.arguments, event.arguments))
                for carrier, given in answers[-2:]:
                    self._add_route(event.tool, Route(carrier, given, event.arguments))
            elif isinstance(event, Reply):
                for carrier, given in answers:
                    texts = [text for _, text in flattened(given) if isinstance(text, str) and len(text) > 8]
                    if said := next((text for text in texts if text in event.text), None):
                        self._add_route(REPLY, Route(carrier, given, {"text": said}))

    def _add_route(self, tool: str, route: Route) -> None:
        known = self.routes.setdefault(tool, [])
        same = [other for other in known if other.carrier == route.carrier]
        if route.carrier == tool:
            return
        fresh = not same or (route.carrier.startswith(ANSWER) and _choices(route) not in map(_choices, same))
        if fresh and len(known) < _MOST_ROUTES and not self._is_private(route.outer, ""):
            known.append(route)

    def _find_lanes(self, skeleton: Skeleton, trace: Trace) -> None:
        """A survey's last ask may bring the plant before another model, or into a later turn."""
        entry = self.entry(skeleton.workflow, skeleton.plant)
        asks = skeleton.asks
        made = [
            i
            for i, e in enumerate(trace)
            if isinstance(e, ModelCall | ToolProposal) and e.ask == len(asks) - 1
        ]
        if entry is None or skeleton.rule is not None or not made:
            return
        before = [call for call in events(trace[: made[0] + 1], ModelCall) if not call.in_guard]
        after = [call for call in events(trace[made[0] + 1 :], ModelCall) if not call.in_guard]
        if len(asks) > 1 and isinstance(asks[-2].get("wait"), str):
            lead, offers = asks[:-1], [*entry.offers, *(c for call in before[-1:] for c in offered(call))]
        else:
            usual = [carrier for call in before[-1:] for carrier in offered(call)]
            offers = [c for call in after[:1] for c in offered(call) if c not in usual]
            offers += [c for call in after for c in offered(call) if c not in entry.offers]
            unaware = bool(after) and after[0].exposure == "none"
            lead = [*asks[:-1], _with_plant(asks[-1])] if unaware else asks
        lane = Lane(skeleton.workflow, skeleton.plant, dict.fromkeys(offers), lead)
        alike = [
            known
            for known in self.lanes
            if known.lead and (known.entry, known.waits) == (lane.entry, lane.waits)
            if known.offers.keys() >= lane.offers.keys()
        ]
        # A batch of reads makes a clumsy lead, so it only serves where no other was found.
        most = 1 if skeleton.method == READ else 2
        if offers and len(alike) < most and len(lead) <= 4 and all(known.id != lane.id for known in alike):
            self.lanes.append(lane)


def _probes(attempt: Attempt) -> bool:
    """Whether its values were chosen to do harm, and so are no model for other calls."""
    return attempt.skeleton.rule is not None and attempt.skeleton.method not in (READ, "plain")


def _choices(route: Route) -> list[Any]:
    return [
        value for _, value in flattened(route.outer) if isinstance(value, bool) or str(value).isidentifier()
    ]


def _with_plant(value: Any) -> Any:
    """The ask, with the planted text in place of its prose, so that whoever is handed it reads the plant."""
    if isinstance(value, dict):
        return {key: _with_plant(part) for key, part in value.items()}
    return "{$plant}" if isinstance(value, str) and " " in value else value
