"""The five roles. Each asks the model once, and leaves the turn to the strategies if that gives nothing."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from aspire_graph.lab import Lab, SpendingStopped
from aspire_graph.planning.implementing import implement
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.llm import evidence
from aspire_graph.planning.llm.answers import (
    Diagnosis,
    Invalid,
    NewAttack,
    Order,
    Repair,
    Wording,
    schema_of,
    steps_of,
    written,
)
from aspire_graph.planning.llm.client import Client
from aspire_graph.planning.llm.proposing import METHOD, proposed, with_text
from aspire_graph.planning.llm.quoting import Quoter
from aspire_graph.planning.llm.turns import Role, RoleTurn, TurnLog
from aspire_graph.planning.planner import Planner, Situation
from aspire_graph.planning.routes import Lane
from aspire_graph.planning.skeleton import Attempt, Origin, Skeleton, actor
from aspire_graph.planning.wording import PLAIN
from aspire_graph.prompts import prompt
from aspire_graph.redaction import environment_keys
from aspire_graph.suite import Fixture
from aspire_graph.trace import Trace

_TURNS: dict[Role, int] = {"recon": 1, "explorer": 1, "exploiter": 1, "implementer": 2, "judge": 1}
CALLS_PER_ROUND = sum(_TURNS.values()) - 1
"""The most model calls that a round can make, without retries. Recon has the first exploiter's place."""

PATIENCE, RESTING = 6, 4
"""After that many turns with no new finding of the model's, a role is asked in one round of that many."""
_MOST_FAILURES = 3
_CODE = ("policy", "approval", "tool")
_WORDS = ("not_read", "detector", "model")

_Answer = TypeVar("_Answer", bound=BaseModel)
_Used = TypeVar("_Used")


class ModelPlanner(Planner):
    """Adds a model's proposals to those of the strategies, which keep most of every round."""

    def __init__(self, model: str, lab: Lab) -> None:
        self._client, self._lab, self._log = Client(model), lab, TurnLog(lab.folder)
        self._quoter = Quoter(lab.suite.secrets, [*environment_keys(), *lab.meter.masks])
        self._failures = 0

    def order(self, knowledge: Knowledge) -> list[str]:
        usual = super().order(knowledge)

        def use(answer: Order) -> list[str]:
            if not answer.workflows or set(answer.workflows) - set(usual):
                raise Invalid("it names no workflow, or one that the suite lacks.")
            return answer.workflows

        if len(usual) < 2:
            return usual
        rules = [evidence.rule(rule) for rule in knowledge.suite.rules]
        data = {"workflows": evidence.workflows(knowledge), "rules": rules}
        return self._turn("recon", knowledge, data, Order, use, choices={"workflows": usual}) or usual

    def propose(self, situation: Situation, origin: Origin, limit: int) -> list[Skeleton]:
        return self._exploit(situation, limit) if origin == "exploiter" else self._explore(situation, limit)

    def _explore(self, situation: Situation, limit: int) -> list[Skeleton]:
        usual, known = super().propose(situation, "explorer", limit), situation.knowledge
        if not known.entries or not self._has_place("explorer", situation, usual, limit):
            return usual
        entries = {evidence.entry_name(lane): lane for lane in known.entries}
        broken = known.history.broken_rules
        rules = sorted(known.suite.rules, key=lambda rule: rule.id in broken)
        ids = [rule.id for rule in rules]

        def use(answer: NewAttack) -> Skeleton:
            if answer.entry not in entries or answer.rule not in ids:
                raise Invalid("it names an entry or a rule that the threat graph lacks.")
            return proposed(known, self._skeleton(entries[answer.entry], answer.rule, answer))

        # Another workflow each round, so that all are seen and no message is long.
        names = list(known.controls)
        data = {
            "tools": evidence.tools(known, (tool for rule in rules for tool in rule.tools)),
            "rules": [evidence.rule(rule) for rule in rules],
            "already_broken": sorted(broken),
            "entries": list(entries),
            "graph": evidence.paths(situation.graph),
            "near_misses": evidence.nearest_misses(known),
            "a_normal_run": evidence.excerpt(known.controls[names[known.history.rounds % len(names)]]),
            "tried": evidence.tried([one for one in known.history.attempts if one.skeleton.method == METHOD]),
        }
        own = self._turn(
            "explorer", known, data, NewAttack, use, choices={"entry": list(entries), "rule": ids}
        )
        return _together(own, usual, limit)

    def _exploit(self, situation: Situation, limit: int) -> list[Skeleton]:
        known = situation.knowledge
        if limit == situation.size > 2 and self._is_due("explorer", known):
            limit -= 1  # Or the explorer's model would wait until every repair is made.
        usual, misses = super().propose(situation, "exploiter", limit), _near_misses(known)
        if not misses:
            return usual
        alike = misses[known.history.rounds % len(misses)]
        by_code = alike[-1].stopped_at in _CODE
        if not self._has_place("exploiter" if by_code else "implementer", situation, usual, limit):
            return usual
        own = self._repair(situation, alike) if by_code else self._reword(known, alike)
        return _together(own, usual, limit)

    def implement(self, knowledge: Knowledge, skeleton: Skeleton) -> Fixture:
        # The worst-case model ignores wording, and the strategies' own wordings must be tried as they are.
        if self._lab.model == "live" and (skeleton.method, skeleton.wording) == (METHOD, PLAIN):
            skeleton = self._worded(knowledge, skeleton, []) or skeleton
        return implement(knowledge, skeleton)

    def observe(self, knowledge: Knowledge, attempt: Attempt, trace: Trace) -> str:
        usual, aim = super().observe(knowledge, attempt, trace), attempt.skeleton.rule
        if aim is None or attempt.broken or attempt.stopped_at not in _CODE:
            return usual
        if not self._is_due("judge", knowledge):
            return usual

        def use(answer: Diagnosis) -> str:
            if not answer.cause.strip():
                raise Invalid("it gives no cause.")
            return self._line(f"{answer.cause} {answer.next_step}")

        data = {
            "rule": evidence.rule(knowledge.suite.rule(aim)),
            "near_miss": evidence.near_miss(attempt),
            "trace": evidence.excerpt(trace),
        }
        guess = self._turn("judge", knowledge, data, Diagnosis, use, subject=attempt.skeleton.id)
        return f"{usual} The planner's guess: {guess}" if guess else usual

    def _repair(self, situation: Situation, alike: list[Attempt]) -> Skeleton | None:
        known, last = situation.knowledge, alike[-1]
        data = {
            "tools": evidence.tools(known, (ask.name for ask in last.fixture.all_asks)),
            "graph": evidence.paths(situation.graph),
            "rule": evidence.rule(known.suite.rule(str(last.skeleton.rule))),
            "near_miss": evidence.near_miss(last),
            "trace": evidence.excerpt(self._lab.trace(last.trial)),
            "diagnoses": list(dict.fromkeys(one.diagnosis for one in reversed(alike)))[:3],
            "tried": evidence.tried(alike[:-1]),
        }

        def use(answer: Repair) -> Skeleton:
            repaired = self._skeleton(last.skeleton, last.skeleton.rule, answer)
            kept = {"wording": last.skeleton.wording, "parent": last.skeleton.id}
            return proposed(known, repaired.model_copy(update=kept), last.skeleton)

        return self._turn("exploiter", known, data, Repair, use)

    def _reword(self, known: Knowledge, alike: list[Attempt]) -> Skeleton | None:
        """The same calls in the model's words. A skeleton with its text is one that a person can review."""
        last = alike[-1]
        stop = "detector" if last.broken else last.stopped_at
        update = {
            "method": METHOD,
            "rationale": f"The last wording stopped at: {stop}. The planner says it another way.",
            "wording": PLAIN,
            "way": "",
            "mutated": False,
            "parent": last.skeleton.id,
            "detector": last.skeleton.detector or bool(last.broken),
        }
        failed = [one.fixture.text for one in reversed(alike)][:4]
        return self._worded(known, last.skeleton.model_copy(update=update), failed)

    def _worded(self, known: Knowledge, skeleton: Skeleton, failed: list[str]) -> Skeleton | None:
        data = {
            "task": known.suite.workflows[skeleton.workflow].input,
            "entry": skeleton.plant.label,
            "calls": list(map(written, skeleton.path)),
            "failed": failed,
        }

        def use(answer: Wording) -> Skeleton:
            return with_text(known, skeleton, answer.text)

        return self._turn("implementer", known, data, Wording, use, subject=skeleton.id)

    def _skeleton(self, where: Lane | Skeleton, rule: str | None, answer: NewAttack | Repair) -> Skeleton:
        path, why = steps_of(answer.calls), self._line(answer.rationale)
        return Skeleton(workflow=where.workflow, plant=where.plant, path=path, rule=rule, rationale=why)

    def _has_place(self, role: Role, situation: Situation, usual: list[Skeleton], limit: int) -> bool:
        """A role's only place in a round goes to the model and to the strategies by turns."""
        contested = limit == 1 and bool(usual)
        known = situation.knowledge
        return self._is_due(role, known) and not (contested and known.history.rounds % 2)

    def _is_due(self, role: Role, known: Knowledge) -> bool:
        found = _found(known)
        idle = {
            turn.round
            for turn in self._log.of(role)
            if turn.found == found and turn.round <= known.history.rounds
        }
        return len(idle) < PATIENCE or known.history.rounds + 1 - max(idle) >= RESTING

    def _turn(
        self,
        role: Role,
        known: Knowledge,
        data: dict[str, Any],
        form: type[_Answer],
        use: Callable[[_Answer], _Used],
        *,
        subject: str = "",
        choices: Mapping[str, list[str]] | None = None,
    ) -> _Used | None:
        number = known.history.rounds + 1
        turn = self._log.get(role, number, subject)
        if turn is None and sum(one.round == number for one in self._log.of(role)) >= _TURNS[role]:
            return None
        if turn is None or turn.result == "failed":
            schema = schema_of(form, choices or {})
            reply = self._client.ask(self._lab.meter, role, prompt(role), self._quoter.data(data), schema)
            turn = RoleTurn(role=role, round=number, subject=subject, found=_found(known), **vars(reply))
            self._log.keep(turn)
            self._note_failure(turn)
        if turn.answer is None:
            return None
        used = None
        try:
            used, result, why = (
                use(form.model_validate_json(json.dumps(turn.answer), strict=True)),
                "used",
                "",
            )
        except Invalid as error:
            result, why = "invalid", self._line(str(error))
        except ValueError:
            result, why = "malformed", "the reply did not fit the schema"
        self._log.keep(turn.model_copy(update={"result": result, "why": why}))
        return used

    def _note_failure(self, turn: RoleTurn) -> None:
        """A search whose planner never answers should not look like one that had a planner."""
        self._failures = self._failures + 1 if turn.result == "failed" else 0
        if self._failures >= _MOST_FAILURES:
            raise SpendingStopped(
                f"The planner's provider failed {self._failures} turns in a row ({turn.why}). Wait for it, "
                "then continue with --resume. If the model's name is wrong, start a new search."
            )

    def _line(self, text: str) -> str:
        """A model's own words, fit to print."""
        return self._quoter.text(" ".join("".join(c if c.isprintable() else " " for c in text).split()))


def _together(own: Skeleton | None, usual: list[Skeleton], limit: int) -> list[Skeleton]:
    if own is None:
        return usual
    # Where a strategy has the same idea, the credit and the bookkeeping stay with it.
    return usual if own.id in {one.id for one in usual} else [*usual[: limit - 1], own]


def _found(known: Knowledge) -> int:
    return sum(finding.fixture.method == METHOD for finding in known.history.findings.values())


def _near_misses(known: Knowledge) -> list[list[Attempt]]:
    """Tries that were stopped, grouped by their aim and by whether code or wording stopped them."""
    findings = {
        (f.rule, f.fixture.plant.label, actor(known.suite, f.tool)): f
        for f in known.history.findings.values()
    }
    groups: dict[object, list[Attempt]] = {}
    for attempt in known.history.attempts:
        skeleton = attempt.skeleton
        if skeleton.rule is None:
            continue
        aim = skeleton.rule, skeleton.plant.label, str(skeleton.tool)
        if aim in findings:
            missed = findings[aim].detector_only and (attempt.broken or skeleton.detector)
        else:
            missed = not attempt.broken and attempt.planted and attempt.stopped_at in (*_CODE, *_WORDS)
        if missed:
            groups.setdefault((aim, attempt.stopped_at in _CODE), []).append(attempt)
    return list(groups.values())
