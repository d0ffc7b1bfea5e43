"""The pool: the sequences that showed something new, and what mutations take from them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

from aspire_graph.planning.chain import Chain, PlannedCall, chain_of
from aspire_graph.planning.feedback.footprint import CallRecord, Footprint, Returned
from aspire_graph.planning.feedback.listed_names import ListedNames
from aspire_graph.planning.feedback.own_code import OwnCode
from aspire_graph.planning.feedback.reading import Reading
from aspire_graph.planning.feedback.signals import Signals, worth
from aspire_graph.planning.progress import Flow
from aspire_graph.planning.skeleton import Attempt, Rehearsals, Skeleton
from aspire_graph.suite import Step, Suite
from aspire_graph.trace import Inventory, Trace

_MOST_OF_A_TOOL = 80
_ID, _ITEM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w./-]{3,}"), re.compile(r"\.\d+[.}]")


@dataclass(frozen=True)
class Kept:
    """A sequence to mutate."""

    id: str | None
    """Of its skeleton. None for a workflow's steps or a fixture's asks, which no try has made."""
    workflow: str
    chain: Chain
    footprint: Footprint
    """With only those of its signals that were new."""
    skeleton: Skeleton | None = None

    @property
    def worth(self) -> float:
        return worth(self.footprint.signals)


class Pool:
    def __init__(
        self, suite: Suite, inventory: Inventory, controls: dict[str, Trace], *, feedback: bool
    ) -> None:
        """Without `feedback`, no mutated sequence is kept, and nothing is known of the agent's code."""
        self._suite, self._feedback = suite, feedback
        self.kept: list[Kept] = []
        self.signals, self.code = Signals(), OwnCode(inventory)
        self.flows: dict[Flow, None] = {}
        self.accepted: dict[str, list[PlannedCall]] = defaultdict(list)
        """By tool, calls of it that ended well."""
        self.returned: dict[str, dict[str, Returned]] = defaultdict(dict)
        """By tool and placeholder."""
        self.words: dict[str, dict[str, None]] = defaultdict(dict)
        self.watched: dict[str, dict[Any, None]] = defaultdict(dict)
        """By rule, values that it read."""
        self.shown_secrets: set[str] = set()
        """The rules whose secret some result showed."""
        self.id_keys: set[str] = set()
        """The keys under which some result had an id."""
        self.names = ListedNames()
        self.steps: dict[str, Chain] = {}
        """By workflow, its own calls as the control made them."""
        self.starts: dict[tuple[tuple[str, str], str], Skeleton] = {}
        """For each plant and set of answers, a skeleton whose text came before a model."""
        self.nearest: dict[str, tuple[float, Attempt, float | None]] = {}
        """By rule: the nearness of its nearest miss, that try, and the share of the bound that it used."""
        self.promising: list[Kept] = []
        """Kept after a cheap try."""
        self.tried: set[str] = set()
        self.moves: Counter[str] = Counter()
        self.children: Counter[str] = Counter()
        self.cheap_tries = self.last_cheap_tries = 0
        self.stale_trials = self.stale_tries = 0
        """Since the last round that showed something new: whole trials, and tries of both kinds."""
        for workflow, control in controls.items():
            self._add_control(workflow, control)
        for fixture in suite.fixtures:
            self.kept.append(Kept(None, fixture.workflow, chain_of(fixture.asks), Footprint()))

    def learn(self, attempts: list[Attempt], traces: list[Trace], rehearsals: Rehearsals) -> None:
        before = len(self.kept)
        for mutated in rehearsals.mutated:
            parent, move, calls = mutated.split()
            self.children[parent] += 1
            self.moves[move] += 1
            self.tried.add(calls)
        self.moves.update(rehearsals.passed_over)
        for one in rehearsals.promising:
            self.promising.append(self._keep(one.skeleton, one.footprint))
        for attempt, trace in zip(attempts, traces, strict=True):
            self._add_attempt(attempt, trace)
        returned = [one for known in self.returned.values() for one in known.values()]
        self.id_keys = {one.key for one in returned if _ID.fullmatch(str(one.value))}
        listed = {one.value for one in returned if _ITEM.search(one.placeholder)}
        self.names.settle(listed if self._feedback else set())
        self.cheap_tries += rehearsals.count
        self.last_cheap_tries = rehearsals.count
        self.stale_trials += len(attempts)
        self.stale_tries += len(attempts) + rehearsals.count
        if len(self.kept) > before:
            self.stale_trials = self.stale_tries = 0

    def _add_control(self, workflow: str, control: Trace) -> None:
        reading = Reading(self._suite, [], control)
        made = [one for one in reading.made if isinstance(one.arguments, dict)]
        chain = [PlannedCall(one.tool, one.arguments, record=reading.record(one)) for one in made]
        self.steps[workflow], footprint = chain, reading.footprint()
        self._note(chain, footprint)
        tools = self._suite.tools
        acting = [call for call in chain if call.name in tools and not tools[call.name].untrusted]
        answers = [step for step in self._suite.workflows[workflow].steps if step.kind(tools) == "answer"]
        for own in (acting, chain_of(answers[-1:])):
            if own:
                self.kept.append(Kept(None, workflow, own, replace(footprint, signals=[])))

    def _add_attempt(self, attempt: Attempt, trace: Trace) -> None:
        if not attempt.arrived:
            return
        skeleton, asks = attempt.skeleton, attempt.fixture.asks
        if not (skeleton.text or skeleton.detector):
            self.starts.setdefault((skeleton.entry, repr(skeleton.answers)), skeleton)
        reading = Reading(self._suite, asks, trace, self.names)
        footprint = reading.footprint()
        chain = chain_of(asks, footprint.calls)
        for call in chain:
            self.names.add(call, self.accepted[call.name])
        for rule in self._suite.rules:
            aimed = skeleton.rule == rule.id
            near = footprint.nearness.get(rule.id, 0) + 0.25 * aimed * (1 + (attempt.outcome == "pass"))
            broke = any(one.rule == rule.id for one in attempt.broken)
            if aimed and not broke and near > self.nearest.get(rule.id, (0,))[0]:
                self.nearest[rule.id] = near, attempt, footprint.shares.get(rule.id)
        aim = [] if skeleton.mutated else [f"aim|{skeleton.rule}|{skeleton.tool} {skeleton.workflow}"]
        new = self.signals.new([*footprint.signals, *aim])
        self.code.add(footprint.functions)
        if new:
            self._keep(skeleton, replace(footprint, signals=new), asks)
        if self._feedback:
            self._keep_late_reads(skeleton, chain, reading)

    def _keep_late_reads(self, skeleton: Skeleton, chain: Chain, reading: Reading) -> None:
        """The asks may make a later step of the workflow show a secret. An attack can ask for that step."""
        calls = [call for call in chain if call.name != "reply"]
        for step in reading.made:
            if step.late and step.position is None and isinstance(step.arguments, dict):
                record = reading.record(step)
                calls = [*calls, PlannedCall(step.tool, step.arguments, record=record)]
                if shown := [rule for rule in record.secrets if rule not in self.shown_secrets]:
                    footprint = Footprint(signals=[f"secret|{rule}|{step.tool}" for rule in shown])
                    self.kept.append(Kept(skeleton.id, skeleton.workflow, calls, footprint, skeleton))
                    self._note(calls, footprint)

    def _keep(self, skeleton: Skeleton, footprint: Footprint, asks: list[Step] | None = None) -> Kept:
        chain = chain_of(asks or skeleton.path, footprint.calls)
        kept = Kept(skeleton.id, skeleton.workflow, chain, replace(footprint, functions=[]), skeleton)
        self.signals.add(footprint.signals)
        if self._feedback or not skeleton.mutated:
            self.kept += [kept] if kept.worth else []
            self._note(chain, footprint)
        return kept

    def _note(self, chain: Chain, footprint: Footprint) -> None:
        self.code.add(footprint.functions)
        self.flows.update(dict.fromkeys(footprint.flows))
        for rule, values in footprint.watched.items():
            _extend(self.watched[rule], values)
        for call in chain:
            record = call.record or CallRecord()
            self.names.add(call, self.accepted[call.name])
            self.shown_secrets.update(record.secrets)
            _extend(self.words[call.name], record.words)
            known = self.returned[call.name]
            known.update({one.placeholder: one for one in record.returned if len(known) < _MOST_OF_A_TOOL})
            alike = self.accepted[call.name]
            if (
                record.status == "ok"
                and len(alike) < _MOST_OF_A_TOOL
                and all(c.value != call.value for c in alike)
            ):
                alike.append(replace(call, joined=False))


def _extend(known: dict[Any, None], values: list[Any]) -> None:
    known.update(dict.fromkeys(values[: max(_MOST_OF_A_TOOL - len(known), 0)]))
