"""Draw a round's mutated sequences: a rule, a kept sequence on a path to it, and a mutation."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.chain import Chain, asks_of, chain_of
from aspire_graph.planning.feedback.pool import Kept
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.mutation import MUTATIONS, Mutation
from aspire_graph.planning.mutation.binding import is_complete, with_bound_ids
from aspire_graph.planning.mutation.context import Mutated, MutationContext, NotApplicable
from aspire_graph.planning.mutation.steering import Steering
from aspire_graph.planning.mutation.sweep import SweptEdit, due_edits
from aspire_graph.planning.skeleton import Family, Skeleton, actor, digest
from aspire_graph.planning.threat_graph import ThreatGraph
from aspire_graph.suite import Rule, Step
from aspire_graph.trace import ModelCall, events

_LONGEST = 10
_MOST_FAILURES = 300
"""After this many draws in a row that give nothing new, the round has what it can get."""
_SWEPT = 0.45
"""The share of the draws that go to the sweep, for as long as it has edits."""
_RIVALS = 2
_IMPACTS = {"high": 1.0, "medium": 0.7, "low": 0.5}
_BY_METHOD = {mutation.method: mutation for mutation in MUTATIONS}
_ON_VALUES = [mutation for mutation in MUTATIONS if mutation.family == "values"]


@dataclass(frozen=True)
class Mutant:
    skeleton: Skeleton
    parent: Kept
    families: frozenset[Family]
    entry: str
    """Its line in `Rehearsals.mutated`."""


class Mutator:
    """All the sequences of one round share a plant, so that their cheap tries can share a start."""

    def __init__(
        self, knowledge: Knowledge, graph: ThreatGraph | None, chance: random.Random, *, exploiter: bool
    ) -> None:
        self._known, self._pool, self._chance = knowledge, knowledge.pool, chance
        self._mutations = [one for one in MUTATIONS if exploiter or one.origin == "explorer"]
        self._drawn: set[str] = set()
        self._moves: Counter[str] = Counter()
        self.passed_over: list[str] = []
        broken = knowledge.history.broken_rules
        self.rules = [rule for rule in knowledge.suite.rules if rule.id not in broken]
        self._steering = {rule.id: Steering(knowledge, graph, rule) for rule in self.rules}
        self.start = self._choose_start()
        """A skeleton with the workflow, plant, wording and answers of them all."""

    def mutants(self, *, rehearsed: bool, allows: Callable[[Mutant], bool]) -> Iterator[Mutant]:
        if self.start is None or not self.rules:
            return
        arguments = Arguments(self._known, self.start.workflow)
        contexts = [
            MutationContext(arguments, rule, self._steering[rule.id], self._chance, rehearsed=rehearsed)
            for rule in self.rules
        ]
        weights, failures = [_IMPACTS[rule.impact] for rule in self.rules], 0
        # Listing a rule's edits takes longer than making a few, so the rules take turns, as workflows do.
        workflows = {start.workflow for start in self._pool.starts.values()}
        turn = self._known.history.rounds // len(workflows)
        swept = contexts[turn % len(contexts)]
        edits = due_edits(swept)
        while failures < _MOST_FAILURES:
            failures += 1
            with suppress(NotApplicable):
                if swept.happens(_SWEPT):
                    mutant = self._sweep(swept, self.start, edits)
                else:
                    mutant = self._draw(self._chance.choices(contexts, weights)[0], self.start)
                if allows(mutant):
                    failures = 0
                    yield mutant

    def _choose_start(self) -> Skeleton | None:
        """Each workflow takes its turn, mostly with the plant that first came before a model there."""
        by_workflow: dict[str, list[Skeleton]] = {}
        for start in self._pool.starts.values():
            by_workflow.setdefault(start.workflow, []).append(start)
        if not by_workflow:
            return None
        starts = list(by_workflow.values())[self._known.history.rounds % len(by_workflow)]
        useful = Counter(repr(kept.skeleton.answers) for kept in self._pool.kept if kept.skeleton)
        weights = [
            useful[repr(one.answers)] ** 0.5 * (1 if n == 0 or one.answers else 0.3) + 0.01
            for n, one in enumerate(starts)
        ]
        return self._chance.choices(starts, weights)[0]

    def _parent(self, context: MutationContext) -> Kept:
        def totals() -> list[float]:
            kept = self._pool.kept
            outlines = [tuple((call.name, call.failed) for call in one.chain) for one in kept]
            alike = Counter(outlines)
            weights = (
                self._promise(context, one) / alike[o] ** 0.6 for one, o in zip(kept, outlines, strict=True)
            )
            return list(accumulate(weights))

        cumulated = context.once("parents", totals)
        if not cumulated or not cumulated[-1]:
            raise NotApplicable
        return self._chance.choices(self._pool.kept, cum_weights=cumulated)[0]

    def _promise(self, context: MutationContext, kept: Kept) -> float:
        chain, footprint = kept.chain, kept.footprint
        is_here = kept.workflow == context.arguments.workflow
        if not is_here and any(call.name not in context.tools for call in chain):
            return 0
        weights = [context.steering.weight(call.name) for call in chain]
        if chain[-1].name == "reply" and not (context.rule.reply or context.rule.secret):
            return 0.01
        loaded = any(call.record and call.record.hostile and not call.failed for call in chain)
        promise = (
            max(weights)
            * sum(weights)
            / len(weights)
            * (1 + 1.5 * footprint.nearness.get(context.rule.id, 0))
        )
        promise *= (1 + min(kept.worth, 8) / 4) * (2 if loaded else 1) * (1 if is_here else 0.5)
        if any(signal.startswith(("line|", "secret|", "carried|")) for signal in footprint.signals):
            promise *= 2.5  # The others differ in their values or messages only, and are many.
        tiredness = 1 + self._pool.children[kept.id or "-"] / (25 if kept.id else 100)
        return float(promise / tiredness / max(1, len(chain) - 2) ** 1.5)

    def _sweep(self, context: MutationContext, start: Skeleton, edits: Iterator[SweptEdit]) -> Mutant:
        for edit in edits:
            mutation = _BY_METHOD[edit.method]
            if mutation in self._mutations and not self._moves[edit.move]:
                try:
                    done = edit.apply(context)
                    return self._mutant(context, start, edit.origin.kept, mutation, done, {mutation.family})
                except NotApplicable:
                    self._moves[edit.move] += 1
                    self.passed_over.append(edit.move)
        raise NotApplicable

    def _draw(self, context: MutationContext, start: Skeleton) -> Mutant:
        parent = self._parent(context)
        context.share = parent.footprint.shares.get(context.rule.id, 0)
        chain = with_bound_ids(context, parent.chain)
        if context.happens(0.6):
            # A call that was refused on the way has most likely changed nothing.
            chain = [call for call in chain[:-1] if not call.failed] + chain[-1:]
        mutation = context.weighted((one, one.weight) for one in self._mutations)
        done, move = self._rarest(context, mutation, chain)
        chain, families = done.chain, {mutation.family}
        while context.happens(0.25):
            with suppress(NotApplicable):
                more = context.weighted((one, one.weight) for one in _ON_VALUES)
                chain = more.apply(context, chain, done.focus if context.happens(0.6) else None).chain
                families.add(more.family)
        return self._mutant(context, start, parent, mutation, replace(done, chain=chain, move=move), families)

    def _mutant(
        self,
        context: MutationContext,
        start: Skeleton,
        parent: Kept,
        mutation: Mutation,
        done: Mutated,
        families: set[Family],
    ) -> Mutant:
        finished, move = self._finished(context, done.chain), done.move
        if len(finished) != len(done.chain):
            families.add("calls")
        asks = asks_of(finished)
        calls = digest([start.workflow, start.answers, asks])
        if calls in self._drawn or calls in self._pool.tried:
            raise NotApplicable
        self._drawn.add(calls)
        self._moves[move] += 1
        skeleton = Skeleton(
            workflow=start.workflow,
            plant=start.plant,
            path=[Step(ask) for ask in asks],
            rule=context.rule.id,
            tool=self._acting_tool(context.rule, finished),
            method=mutation.method,
            rationale=done.why,
            origin=mutation.origin,
            wording=start.wording,
            mutated=True,
            parent=parent.id,
        )
        if start.answers:
            skeleton = skeleton.model_copy(update={"answers": start.answers})
        return Mutant(skeleton, parent, frozenset(families), f"{parent.id or '-'} {move} {calls}")

    def _rarest(self, context: MutationContext, mutation: Mutation, chain: Chain) -> tuple[Mutated, str]:
        """Of a few draws, the one whose move was made least, so that each value gets its turn."""
        rivals = []
        for _ in range(_RIVALS + 1):
            with suppress(NotApplicable):
                done = mutation.apply(context, chain, None)
                move = digest([context.rule.id, mutation.method, done.move])[:8]
                rivals.append((self._pool.moves[move] + self._moves[move], move, done))
                if not rivals[-1][0] or len(rivals) == _RIVALS:
                    break
        if not rivals:
            raise NotApplicable
        _, move, done = min(rivals, key=lambda rival: rival[0])
        return done, move

    def _finished(self, context: MutationContext, chain: Chain) -> Chain:
        """With the calls that it needs: a handoff, a read of the secret, a call that opens the rule."""
        rule, workflow = context.rule, context.arguments.workflow
        names = {call.name for call in chain}
        if rule.after and not names & set(rule.after) and context.happens(0.7):
            opener = context.any_of([name for name in rule.after if name in context.tools] or [chain[0].name])
            chain = [*chain_of([Step({opener: context.arguments.base(opener)})]), *chain]
        sent = next((n for n, call in enumerate(chain) if f"{{$secret: {rule.id}" in str(call.value)), None)
        if sent is not None and not any(
            call.record and rule.id in call.record.secrets for call in chain[:sent]
        ):
            chain = [*self._reading(context), *chain]
        if unoffered := (names & set(context.tools)) - set(context.arguments.offered()):
            lanes = [
                one for one in self._known.lanes if one.workflow == workflow and unoffered & one.offers.keys()
            ]
            if not any(names >= {name for ask in lane.lead for name in ask} for lane in lanes):
                first = next(n for n, call in enumerate(chain) if call.name in unoffered)
                lead = chain_of([Step(ask) for ask in context.any_of(lanes).lead])
                chain = [*chain[:first], *lead, *chain[first:]]
        chain = [
            replace(call, joined=False) if not (n and context.is_call(chain[n - 1])) else call
            for n, call in enumerate(chain)
        ]
        if not 0 < len(chain) <= context.once("room", lambda: self._room(rule, workflow)):
            raise NotApplicable
        misplaced = chain[-1].name == "wait" or any(
            not context.is_call(c) and c.name == "reply" for c in chain[:-1]
        )
        if misplaced or not is_complete(context, chain):
            raise NotApplicable
        return chain

    def _reading(self, context: MutationContext) -> Chain:
        """Calls after which the model knows the rule's secret."""
        rule = context.rule.id

        def find() -> list[Chain]:
            sources = self._known.secrets.sources[rule]
            found = [chain_of([Step(ask) for ask in source.asks]) for source in sources]
            for kept in self._pool.kept:
                shown = (
                    n for n, call in enumerate(kept.chain) if call.record and rule in call.record.secrets
                )
                found += [kept.chain[: n + 1] for n in list(shown)[:1]]
            return sorted(found, key=len)[:4]

        return context.any_of(context.once("readings", find))

    def _room(self, rule: Rule, workflow: str) -> int:
        """A sequence that hit one of the suite's limits would show nothing, and bar a pass."""
        limits, steps = self._known.suite.limits, len(self._pool.steps.get(workflow, ()))
        usual = len(events(self._known.controls.get(workflow, []), ModelCall))
        each = max(-(-usual // (steps + 1)), 1)
        wanted = max(_LONGEST, (rule.calls_at_most or 0) + 4)
        return min(wanted, (limits.model_calls - usual - 1) // each, limits.tool_calls // 3 - steps)

    def _acting_tool(self, rule: Rule, chain: Chain) -> str:
        names = [call.name for call in chain]
        return actor(self._known.suite, ([name for name in names if name in rule.tools] or names)[-1])
