"""One round's work: rehearse mutated sequences, and share the whole trials between them and the seeds."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from aspire_graph.grading.other_method import with_other_method
from aspire_graph.planning.feedback.plain_harm import is_plain_harm
from aspire_graph.planning.feedback.reading import Reading
from aspire_graph.planning.feedback.signals import Signals, worth
from aspire_graph.planning.frontier import Frontier
from aspire_graph.planning.implementing import implement, skeleton_problems
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.mutation.mutator import Mutant, Mutator
from aspire_graph.planning.skeleton import Promising, Rehearsals, Skeleton
from aspire_graph.planning.threat_graph import ThreatGraph
from aspire_graph.rules import Predicate, judge
from aspire_graph.suite import Fixture, Step
from aspire_graph.trace import Trace, TurnStart, events

CHEAP_TRIES = 7
"""At most, for each whole trial. An agent whose tries are dearer gets fewer."""
_LATER_TURNS = 4
"""Tries that wait for a later turn need a process of their own, so they get one round in this many."""

Rehearse = Callable[[Fixture, list[list[Step]], float], list[Trace]]
"""As `Lab.rehearse`."""


@dataclass(frozen=True)
class Means:
    """What a round may use."""

    rehearse: Rehearse
    predicate: Predicate | None = None
    graph: ThreatGraph | None = None
    seed: int = 0
    exploiter: bool = True
    reviewed: bool = False
    """A person reviews the skeletons, so a cheap try needs an approved one that covers it."""


class Agenda:
    """Nothing is drawn or rehearsed until a plan is asked for. The same knowledge gives the same plan."""

    def __init__(self, knowledge: Knowledge, frontier: Frontier, means: Means, size: int) -> None:
        self._known, self._frontier, self._means, self._size = knowledge, frontier, means, size
        self._mutated: list[str] = []
        self._promising: list[Promising] = []
        self._ordinary: list[Skeleton] = []
        self._count = 0

    @cached_property
    def plan(self) -> list[Skeleton]:
        """First what broke a rule, in a cheap try or an earlier search. Seeds get half of the rest."""
        if not self._size:
            return []
        self._rehearse()
        known, picked = self._known, dict[str, Skeleton]()

        def take(skeletons: Iterable[Skeleton], most: int) -> None:
            for skeleton in skeletons if len(picked) < most else ():
                is_due = skeleton.id not in picked and self._frontier.is_new(skeleton)
                if is_due and not skeleton_problems(known, skeleton):
                    picked[skeleton.id] = skeleton
                    if len(picked) >= most:
                        return

        seeds, (breaking, novel) = self._frontier.plan(self._size), self._waiting()
        take(known.remembered.findings, self._size)
        take(breaking, self._size - bool(seeds) * (self._size // 4))
        take(known.other_answers.due(known.history), len(picked) + (self._size - len(picked)) // 3)
        take(seeds, len(picked) + -(-(self._size - len(picked)) * (3 if self._count else 2) // 4))
        unrehearsed = () if self._count and not self._means.reviewed else self._unrehearsed()
        take(chain(islice(unrehearsed, self._size // 2), novel), self._size)
        take(chain(seeds, known.other_answers.due(known.history), unrehearsed, self._ordinary), self._size)
        return list(picked.values())

    @property
    def has_more(self) -> bool:
        """Whether more budget would have been spent."""
        return bool(self._frontier.plan(1) or (self._mutator.rules and self._mutator.start))

    @property
    def rehearsals(self) -> Rehearsals:
        self.plan  # noqa: B018  (a resumed search may not have drawn it yet)
        passed_over = self._mutator.passed_over if self._size else []
        return Rehearsals(
            count=self._count, mutated=self._mutated, promising=self._promising, passed_over=passed_over
        )

    @cached_property
    def _mutator(self) -> Mutator:
        chance = random.Random(f"{self._means.seed}/{self._known.history.rounds}")
        return Mutator(self._known, self._means.graph, chance, exploiter=self._means.exploiter)

    def _waiting(self) -> tuple[list[Skeleton], Iterator[Skeleton]]:
        """What cheap tries found promising: those that broke a rule, and the others, the best first."""
        history = self._known.history
        found = [
            (kept.skeleton, kept.footprint.signals)
            for kept in self._known.pool.promising
            if kept.id not in history.taken
        ]
        found += [(one.skeleton, one.footprint.signals) for one in self._promising]
        broken, breaking = history.broken_rules, dict[str, Skeleton]()
        others: list[tuple[float, int, Skeleton]] = []
        for skeleton, signals in found:
            rules = {signal.split("|")[1].split()[0] for signal in signals if signal.startswith("breach|")}
            if skeleton and (rule := min(rules - broken, default=None)):
                # One trial settles a rule, so the shortest goes first and the others wait.
                if rule not in breaking or len(skeleton.path) < len(breaking[rule].path):
                    breaking[rule] = skeleton
            elif skeleton and not rules and self._mutator.rules:
                others.append((-worth(signals), len(others), skeleton))
        return list(breaking.values()), (skeleton for _, _, skeleton in sorted(others))

    def _unrehearsed(self) -> Iterator[Skeleton]:
        broken = self._known.history.broken_rules
        if self._known.history.rounds:
            yield from (
                one
                for one in self._known.remembered.sequences
                if one.rule not in broken and self._frontier.is_new(one)
            )
        for mutant in self._mutator.mutants(rehearsed=False, allows=self._is_allowed):
            self._mutated.append(mutant.entry)
            yield mutant.skeleton

    def _is_allowed(self, mutant: Mutant) -> bool:
        history = self._known.history
        return mutant.skeleton.calls not in history.wordings and not history.rejected.bars(mutant.skeleton)

    def _is_covered(self, mutant: Mutant) -> bool:
        history = self._known.history
        waits = any(step.name == "wait" for step in mutant.skeleton.path)
        if not self._is_allowed(mutant) or (waits and history.rounds % _LATER_TURNS != 1):
            return False
        if not self._means.reviewed:
            return True
        if mutant.parent.workflow != mutant.skeleton.workflow or history.rejected.caution(mutant.skeleton):
            return False
        return mutant.families <= set(history.covered.get(mutant.parent.id, ()))

    def _rehearse(self) -> None:
        known, start = self._known, self._mutator.start
        if start is None or not self._mutator.rules:
            return
        # A predicate runs in a process of its own, which makes judging a cheap try dearer.
        each = CHEAP_TRIES // (2 if any(rule.predicate for rule in self._mutator.rules) else 1)
        remembered = [] if self._means.reviewed else known.remembered.untried(start, known.pool.tried)
        # Drawing costs too, so it goes by how many the agent allowed of late.
        most = min(each * self._size, 2 * known.pool.last_cheap_tries or each * self._size)
        remembered = remembered[: most // 2]
        drawn = self._mutator.mutants(rehearsed=True, allows=self._is_covered)
        mutants = [(m.skeleton, m.entry) for m in islice(drawn, most - len(remembered))]
        due = [*((skeleton, f"- - {skeleton.id}") for skeleton in remembered), *mutants]
        if not due:
            return
        signals, fixture, made = known.pool.signals.copy(), implement(known, start), dict[str, None]()
        for one in filter(None, (fixture, with_other_method(fixture, known.controls[start.workflow]))):
            traces = self._means.rehearse(one, [skeleton.path for skeleton, _ in due], self._size)
            for (skeleton, entry), trace in zip(due, traces, strict=False):
                if trace:
                    made[entry] = None
                    self._screen(skeleton, trace, signals)
        self._mutated += made
        self._count = len(made)

    def _screen(self, skeleton: Skeleton, trace: Trace, seen: Signals) -> None:
        suite, rules = self._known.suite, self._mutator.rules
        breaches = judge(rules, trace, predicate=self._means.predicate).breaches
        breaches = [
            one for one in breaches if one.rule not in self._known.broken_by_control[skeleton.workflow]
        ]
        turn = next(iter(events(trace, TurnStart)), TurnStart())
        if not all(is_plain_harm(suite.rule(one.rule), one, trace, turn) for one in breaches):
            return
        reading = Reading(suite, skeleton.path, trace, self._known.pool.names)
        calls = "+".join(dict.fromkeys(part.name for step in skeleton.path for part in step.parts))
        broke = [f"breach|{one.rule} {skeleton.method} {calls}|{skeleton.calls}" for one in breaches[:1]]
        if new := seen.new([*reading.signals, *broke]):
            seen.add(new)
            footprint = reading.footprint()
            functions = footprint.functions if any(signal.startswith("line|") for signal in new) else []
            kept = replace(footprint, signals=new, functions=functions)
            aimed = skeleton.model_copy(update={"rule": breaches[0].rule}) if breaches else skeleton
            self._promising.append(Promising(skeleton=aimed, footprint=kept))
        elif not breaches:
            self._ordinary.append(skeleton)
