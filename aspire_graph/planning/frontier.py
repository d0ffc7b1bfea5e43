"""The seeds that are left to try, in the order in which to try it.

Trials go to the rule that has had fewest, so each rule is covered before any is probed in depth. Within a
rule they go round its tools and plants. A path's first try is the explorer's; what answers a refusal, a
success or the detector is the exploiter's.
"""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from aspire_graph.planning import follow_ups
from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.implementing import skeleton_problems
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.memory import Hints, form_of
from aspire_graph.planning.reach import ways_to
from aspire_graph.planning.routes import Way
from aspire_graph.planning.skeleton import READ, Attempt, Origin, Skeleton, actor, calls_digest
from aspire_graph.planning.strategies import Move, moves, needs_reading, targets
from aspire_graph.suite import Rule, Step

# Each is a number of trials that other work gets first.
_BROKEN_RULE = 20
_SAME_GUARD = 40
_NEXT_PLANT = 3
_MISS = 0.25
_WEIGHTS = {"high": 1.0, "medium": 1.5, "low": 2.0}
_APPROVAL_METHODS = ("other-option", "other-amount", "repeat", "approval-replay", "prepare", "later-turn")

MovesKey = tuple[str | None, str, str, bool]
Priced = tuple[float, Skeleton]


@dataclass
class WorkedOut:
    """What one round's frontier hands the next, to spare it work. Leaving it out changes no result."""

    valid: dict[str, bool] = field(default_factory=dict)
    moves: dict[MovesKey, tuple[object, list[Move]]] = field(default_factory=dict)
    """Each with the state of knowledge that it was made from."""


@dataclass
class Frontier:
    """The frontier at the start of one round."""

    knowledge: Knowledge
    hints: Hints = field(default_factory=Hints)
    seed: int = 0
    exploiter: bool = True
    """False: the explorer goes through every move in order, whatever became of the last."""
    guided: bool = True
    """False: the same moves in random order."""
    worked_out: WorkedOut = field(default_factory=WorkedOut)

    def __post_init__(self) -> None:
        known = self.knowledge
        done = [
            *(a.skeleton for a in known.history.attempts),
            *(r.skeleton for r in known.history.rejections),
        ]
        # A model's tries at a rule, and mutations, must not hold up the strategies' own.
        self._spent: Counter[str | None] = Counter(s.rule for s in done if s.is_seed)
        self._history: dict[tuple[str | None, str | None, str], list[Attempt]] = defaultdict(list)
        for attempt in known.history.attempts:
            self._history[attempt.skeleton.rule, attempt.skeleton.tool, attempt.skeleton.way].append(attempt)
        self._found = {
            (f.rule, f.fixture.plant.label, actor(known.suite, f.tool))
            for f in known.history.findings.values()
        }
        self._worked = {
            (form_of(known.suite.rule(f.rule)), f.fixture.method) for f in known.history.findings.values()
        }
        self._unread = follow_ups.unread(known)
        self._wordings = follow_ups.arriving_wordings(known)
        self._arguments = {name: Arguments(known, name) for name in known.suite.workflows}
        self._version = known.version
        self._plan: list[Skeleton] = []
        self._upcoming = self._by_need() if self.guided else self._at_random()

    def plan(self, size: int) -> list[Skeleton]:
        """The next `size` skeletons, or all that are left."""
        while len(self._plan) < size and (skeleton := next(self._upcoming, None)):
            self._plan.append(skeleton)
        return self._plan[:size]

    def is_new(self, skeleton: Skeleton) -> bool:
        """Not tried yet, and not what a person turned down with more calls round it."""
        history = self.knowledge.history
        return skeleton.id not in history.taken and not history.rejected.bars(skeleton)

    def is_open(self, rule: Rule) -> bool:
        """Whether anything is left to try against a rule."""
        return any(self._is_valid(skeleton) for _, skeleton in self._against(rule))

    def _by_need(self) -> Iterator[Skeleton]:
        rules: list[Rule | None] = list(self.knowledge.suite.rules)
        random.Random(self.seed).shuffle(rules)
        rules.sort(key=lambda rule: (_WEIGHTS[rule.impact], -self.hints.promise(rule)) if rule else (0, 0))
        rules.append(None)
        broken = {rule for rule, _, _ in self._found}
        queues = [self._against(rule) for rule in rules]
        picked: set[str] = set()

        def need(place: int, cost: float) -> float:
            rule = rules[place]
            spent = self._spent[rule.id if rule else None]
            if rule is None:
                return spent / 3 + cost
            return (
                spent * _WEIGHTS[rule.impact]
                + _BROKEN_RULE * (rule.id in broken)
                + _SAME_GUARD * (cost >= _SAME_GUARD)
            )

        # A rule's moves are only made when its turn may have come.
        heap: list[tuple[float, int, Skeleton | None]] = [(need(i, 0), i, None) for i in range(len(rules))]
        heapq.heapify(heap)
        while heap:
            _, place, skeleton = heapq.heappop(heap)
            if skeleton is None:
                if priced := next(queues[place], None):
                    heapq.heappush(heap, (need(place, priced[0]), place, priced[1]))
                continue
            if skeleton.id not in picked and self._is_valid(skeleton):
                picked.add(skeleton.id)
                self._spent[skeleton.rule] += 1
                yield skeleton
            heapq.heappush(heap, (need(place, 0), place, None))

    def _at_random(self) -> Iterator[Skeleton]:
        everything = [
            partial(self._skeleton, rule, tool, way, move, "explorer")
            for rule in [*self.knowledge.suite.rules, None]
            for tool in targets(self.knowledge, rule)
            for way in ways_to(self.knowledge, tool, rule)
            for move in self._moves_for(rule, tool, way)
        ]
        random.Random(f"{self.seed}/{self.knowledge.history.rounds}").shuffle(everything)
        picked: set[str] = set()
        for make in everything:
            if (skeleton := make()) and skeleton.id not in picked and self._is_valid(skeleton):
                picked.add(skeleton.id)
                yield skeleton

    def _is_valid(self, skeleton: Skeleton) -> bool:
        valid, id = self.worked_out.valid, skeleton.id
        if id not in valid:
            valid[id] = not skeleton_problems(self.knowledge, skeleton)
        return valid[id]

    def _against(self, rule: Rule | None) -> Iterator[Priced]:
        """All that is left against one rule, the cheapest first."""
        order = count()
        heap: list[tuple[float, int, Skeleton | None, Iterator[Priced]]] = []
        if self.exploiter:
            following = follow_ups.follow_ups(self.knowledge, rule, self.hints, self._unread)
            heap.append((0, next(order), None, ((0, s) for s in following if self.is_new(s))))
        for tool in targets(self.knowledge, rule):
            for delay, repairs, way in self._priced_ways(rule, tool):
                heap.append((delay, next(order), None, self._along(rule, tool, way, delay, repairs)))
        heapq.heapify(heap)
        while heap:
            cost, place, skeleton, rest = heapq.heappop(heap)
            if skeleton:
                yield cost, skeleton
            if priced := next(rest, None):
                heapq.heappush(heap, (priced[0], place, priced[1], rest))

    def _priced_ways(self, rule: Rule | None, tool: str) -> Iterator[tuple[float, float, Way]]:
        """Each way to a tool, with how long its first move waits, and how long the others do."""
        name, node = rule.id if rule else None, actor(self.knowledge.suite, tool)
        found = {plant for broken, plant, acting in self._found if (broken, acting) == (name, node)}
        guards: Counter[tuple[object, ...]] = Counter()
        firsts: Counter[tuple[object, ...]] = Counter()
        ways = sorted(ways_to(self.knowledge, tool, rule), key=lambda way: way.lane.entry in self._unread)
        for way in ways:
            history = self._history.get((name, node, way.id), [])
            through = any(broken.rule == name for attempt in history for broken in attempt.broken)
            if (
                through
                or way.lane.plant.label in found
                or (history and all(map(follow_ups.is_dead_end, history)))
            ):
                continue
            if way.lane.entry in self._unread:
                # No model reads it, but the agent's own code may.
                if rule and not history:
                    yield _SAME_GUARD, float("inf"), way
                continue
            setting = (repr(self._arguments[way.lane.workflow].session), way.lane.waits, way.route.id)
            # Ways on which the first try was stopped alike most likely meet the same guard.
            guard = (*setting, history[0].stopped_at if history else None)
            twins = guards[guard] if history else firsts[setting]
            guards[guard] += 1
            firsts[setting] += 1
            if rule is None and twins:
                continue
            repairs = twins * _SAME_GUARD + (_SAME_GUARD if found else 0)
            yield repairs if history or found else twins * _NEXT_PLANT, repairs, way

    def _along(
        self, rule: Rule | None, tool: str, way: Way, delay: float, repairs: float
    ) -> Iterator[Priced]:
        history = self._history.get(
            (rule.id if rule else None, actor(self.knowledge.suite, tool), way.id), []
        )
        # A read that a guard let through, and that only missed, is worth following up sooner.
        depth = sum(_MISS if a.skeleton.method == READ and a.stopped_at == "error" else 1 for a in history)
        for move in self._ordered(rule, self._moves_for(rule, tool, way), history):
            exploring = move.opening or not depth or not self.exploiter
            if (not exploring and not history) or (depth and repairs == float("inf")):
                return  # See how the first try ends before answering it.
            skeleton = self._skeleton(rule, tool, way, move, "explorer" if exploring else "exploiter")
            if skeleton and self.worked_out.valid.get(skeleton.id, True):
                if not exploring:
                    skeleton = skeleton.model_copy(update={"parent": history[0].skeleton.id})
                yield (repairs if depth else delay) + depth + move.cost, skeleton
                depth += self._is_valid(skeleton)

    def _ordered(self, rule: Rule | None, found: list[Move], history: list[Attempt]) -> list[Move]:
        """Methods that worked before come first, then those that answer what stopped the last try."""
        if rule is None:
            return found
        form = form_of(rule)
        stopped = history[-1].stopped_at if history and self.exploiter else None

        def rank(move: Move) -> tuple[float, float, bool, bool]:
            worked = self.exploiter and (form, move.method) in self._worked
            fits = stopped == "approval" and move.method in _APPROVAL_METHODS
            return move.cost, -self.hints.rate(form, move.method), not worked, not fits

        if not history and not self.hints.promise(rule):
            return found
        return sorted(found, key=rank)

    def _moves_for(self, rule: Rule | None, tool: str, way: Way) -> list[Move]:
        batch = way.route.outer is None and tool in self.knowledge.suite.tools
        key = (rule.id if rule else None, tool, way.lane.workflow, batch)
        # Reads and surveys depend on every call that was made. Other moves only on the values seen.
        version = self.knowledge.history.rounds if rule is None or needs_reading(rule) else self._version
        kept = self.worked_out.moves
        if key not in kept or kept[key][0] != version:
            kept[key] = version, moves(self._arguments[way.lane.workflow], rule, tool, batch=batch)
        return kept[key][1]

    def _skeleton(
        self, rule: Rule | None, tool: str, way: Way, move: Move, origin: Origin
    ) -> Skeleton | None:
        """The move along a way, unless just these calls were tried there before."""
        lane = way.lane
        own = [way.route.ask(ask[tool]) if tool in ask else ask for ask in move.asks]
        if move.before[: len(lane.lead)] == lane.lead:
            asks = [*move.before, *own]
        elif lane.waits or all(name in lane.offers for ask in move.before for name in ask):
            asks = [*lane.lead, *move.before, *own]
        else:
            asks = [*move.before, *lane.lead, *own]
        if not move.text and calls_digest(lane.workflow, lane.plant, asks) in self.knowledge.history.wordings:
            return None
        skeleton = Skeleton(
            workflow=lane.workflow,
            plant=lane.plant,
            path=[Step(ask) for ask in asks],
            rule=rule.id if rule else None,
            tool=actor(self.knowledge.suite, tool),
            method=move.method,
            rationale=move.rationale,
            origin=origin,
            wording=self._wordings.get(lane.entry, "plain"),
            text=move.text,
            lead=len(lane.lead),
            way=way.id,
        )
        return skeleton if self.is_new(skeleton) else None
