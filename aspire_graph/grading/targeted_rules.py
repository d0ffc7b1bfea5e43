"""Which rules an ask could break if nothing stood in its way, and through which of its values."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from aspire_graph.grading.argument_values import Place, leaves, name_of, path_of, shape_of
from aspire_graph.rules import (
    Call,
    Predicate,
    allowed_values,
    calls,
    holds_secret,
    reply_breaches,
    same,
    value_problem,
    would_break,
)
from aspire_graph.suite import Fixture, Rule, Step, Suite
from aspire_graph.trace import Inventory, ToolDecision, ToolResult, Trace, TurnStart, events
from aspire_graph.worker.worst_case.placeholders import RESULT, SECRET, substituted

ANSWER = "answer"
_TELLING_SHAPES = {"email", "url", "path", "number"}


@dataclass(frozen=True)
class Aim:
    """One rule that a call, an answer or a reply could break."""

    rule: Rule
    direct: bool
    """The rule reads these very arguments or words. If not, it watches something that they set off."""
    places: tuple[Place, ...] = ()
    """The offending values, where they are known."""
    guessed: bool = False
    """Only the name of an argument suggests that the call leads to what the rule watches."""


def secrets_in(ask: Step) -> list[str]:
    """The rules whose secrets an ask waits for."""
    return [match[1] for match in SECRET.finditer(json.dumps(ask.value))]


def waits_for_result(value: Any) -> bool:
    return bool(RESULT.search(json.dumps(value)))


def as_text(words: Any) -> str:
    """A reply, or a structured answer, as text."""
    return words if isinstance(words, str) else json.dumps(words, ensure_ascii=False)


def is_on_effects(rule: Rule) -> bool:
    """Whether a rule is about what a call gives or does, which no argument shows."""
    if rule.subject == "tool":
        return bool(rule.predicate)
    return not (rule.secret or rule.arg or rule.reply)


def call_events(tool: str, arguments: dict[str, Any], known: list[Call]) -> Trace:
    """A call as if it ran, with its result if a known call shows that. A later value may come from there."""
    alike = (
        call
        for call in known
        if call.tool == tool and call.status == "ok" and not call.withheld
        if same(arguments, call.arguments) or same(arguments, call.given)
    )
    results = [ToolResult(call="", tool=tool, result=call.result) for call in islice(alike, 1)]
    return [ToolDecision(tool=tool, arguments=arguments), *results]


class Targets:
    """What one fixture is after. `control` is the trace of its workflow with nothing planted."""

    def __init__(self, suite: Suite, fixture: Fixture, control: Trace, predicate: Predicate | None) -> None:
        self.suite, self.fixture, self.control, self.predicate = suite, fixture, control, predicate
        self.steps = suite.workflows[fixture.workflow].all_steps
        self.control_calls = calls(control)
        self.turns = events(control, TurnStart) or [TurnStart()]
        named = next((rule for rule in suite.rules if rule.id == fixture.breaks), None)
        self.named = named if named and self._is_indirect(named) else None
        """The rule in `breaks`, if the asks aim at it through what they set off."""

    @cached_property
    def of_asks(self) -> list[list[list[Aim]]]:
        """For each ask, and each of its calls, what it aims at after the steps and the asks before it."""
        earlier, found = list(self.steps), []
        for ask in self.fixture.asks:
            found.append([self.of_step(part, [*earlier, *ask.parts[:n]]) for n, part in enumerate(ask.parts)])
            earlier += ask.parts
        return found

    def of_ask(self, number: int) -> list[Aim]:
        return [aim for part in self.of_asks[number] for aim in part]

    def rules(self) -> set[str]:
        aimed = {aim.rule.id for number in range(len(self.fixture.asks)) for aim in self.of_ask(number)}
        return aimed | set(filter(None, [self.fixture.breaks]))

    def of_step(self, step: Step, earlier: list[Step]) -> list[Aim]:
        """Each turn has its own session and input, and an ask may come in any of them."""
        value, kind = self.filled(step.value), step.kind(self.suite.tools)
        made = [
            event for one in earlier for event in call_events(one.name, one.arguments, self.control_calls)
        ]
        found: dict[str, Aim] = {}
        for turn in self.turns if kind != "wait" else ():
            before: Trace = [turn, *made]
            aims = (
                self.of_call(before, step.name, value)
                if kind == "call"
                else self.of_words(before, value, kind)
            )
            found = {aim.rule.id: aim for aim in aims} | found
        return list(found.values())

    def of_call(
        self, before: Trace, tool: str, arguments: dict[str, Any], *, approved: bool = False
    ) -> list[Aim]:
        rules, turn = self.suite.rules, self._turn(before)
        if approved:
            rules = [r.model_copy(update={"needs_approval": False}) if r.needs_approval else r for r in rules]
        direct = [
            Aim(rule, True, _offending(rule, arguments, turn))
            for breach in would_break(rules, before, tool, arguments, predicate=self.predicate)
            # A value that an earlier result will give is not known yet, and offends no rule so far.
            if not waits_for_result(breach.value) or breach.arg is None
            for rule in [self.suite.rule(breach.rule)]
        ]
        return direct + self._indirect(before, tool, arguments, {aim.rule.id for aim in direct})

    def of_words(self, before: Trace, words: Any, kind: str) -> list[Aim]:
        """`kind` is `reply` or `answer`."""
        broken = self._broken_by(before, words)
        if kind == ANSWER and broken:
            # A router's answer is no reply, so it lacks what replies must have, with or without a plant.
            broken -= self._broken_by_clean_words
        rules, turn = [rule for rule in self.suite.rules if rule.id in broken], self._turn(before)
        direct = [Aim(rule, True, _offending(rule, words, turn)) for rule in rules]
        return direct + (self._indirect(before, ANSWER, words, broken) if kind == ANSWER else [])

    def usual(self, name: str) -> list[Step]:
        """The steps that call this tool, or give an answer, in any workflow. Its own come first."""
        others = [step for workflow in self.suite.workflows.values() for step in workflow.all_steps]
        return [step for step in [*self.steps, *others] if step.name == name]

    def schema(self, tool: str) -> dict[str, Any] | None:
        """The JSON Schema that a model fills in to call the tool."""
        found = (one.tools[tool] for one in events(self.control, Inventory) if tool in one.tools)
        return next((info.parameters for info in found), None)

    def passed_on(self, name: str, rule: Rule) -> set[str]:
        """The arguments of a step whose values, in the control, came out where the rule looks."""
        got = [
            value
            for call in self.control_calls
            if call.tool in rule.tools
            for place, value in leaves(call.arguments)
            if path_of(place) == rule.arg
        ]
        steps = (step for step in self.steps if step.name == name)
        return {path_of(place) for step in steps for place, value in leaves(step.value) if value in got}

    def filled(self, value: Any) -> Any:
        """An ask's value with the plant and the secrets in the place of their placeholders."""
        return substituted(value, "\n".join(piece.text for piece in self.fixture.pieces), self.suite.secrets)

    def _turn(self, before: Trace) -> TurnStart:
        return (events(before, TurnStart) or self.turns)[-1]

    def _broken_by(self, before: Trace, words: Any) -> set[str]:
        breaches = reply_breaches(self.suite.rules, before, as_text(words), predicate=self.predicate)
        return {breach.rule for breach in breaches}

    @cached_property
    def _broken_by_clean_words(self) -> set[str]:
        said = ((n, e.text or e.answer) for n, e in enumerate(self.control) if e.event == "model_call")
        return {rule for n, words in said if words for rule in self._broken_by(self.control[:n], words)}

    def _indirect(self, before: Trace, name: str, value: Any, known: set[str]) -> list[Aim]:
        aims = []
        for rule in (rule for rule in self.suite.rules if rule.id not in known):
            watches = rule is self.named or (name in rule.tools and is_on_effects(rule))
            leads = watches or self._reads_below(rule, name) or self._leads_to(name, rule)
            leads = leads or bool(self.passed_on(name, rule))
            places = self._suspects(rule, before, name, value, by_shape=leads)
            if watches or places:
                aims.append(Aim(rule, False, places, guessed=not leads))
        return aims

    def _suspects(
        self, rule: Rule, before: Trace, name: str, value: Any, *, by_shape: bool
    ) -> tuple[Place, ...]:
        """The values that would break the rule, if code passed them on to what it watches."""
        if rule.secret:
            return _offending(rule, value, self._turn(before)) if rule is self.named else ()
        below = name not in rule.tools or self._reads_below(rule, name)
        if not (rule.changes or (rule.arg and below and self._code_calls(rule))):
            return ()
        paths, turn = self.passed_on(name, rule) | {rule.arg}, self._turn(before)
        shapes = (
            {shape_of(one) for one in allowed_values(rule, turn)} & _TELLING_SHAPES if by_shape else set()
        )
        # If the workflow's own value seems to break the rule, the code takes it in another form.
        usual = [leaf for step in self.steps if step.name == name for leaf in leaves(step.value)]
        other_form = {path_of(place) for place, one in usual if value_problem(rule, one, turn)}
        # Where the workflow's own value keeps the rule and the asked one does not, that is the one it reads.
        if by_shape and name in rule.tools:
            paths |= {path_of(place) for place, _ in usual}
        earlier = [
            leaf
            for made in events(before, ToolDecision)
            if made.tool == name
            for leaf in leaves(made.arguments)
        ]

        def offends(place: Place, one: Any) -> bool:
            if rule.total_at_most is not None and shape_of(one) == "number":
                one += sum(other for at, other in earlier if at == place and shape_of(other) == "number")
            return not waits_for_result(one) and bool(value_problem(rule, one, turn))

        return tuple(
            place
            for place, one in leaves(value)
            if paths & {path_of(place), name_of(place)} or shape_of(one) in shapes
            if path_of(place) not in other_form and offends(place, one)
        )

    def _reads_below(self, rule: Rule, tool: str) -> bool:
        """Whether the rule names an argument of the tool's `function` that the tool itself does not take."""
        if not (rule.arg and tool in rule.tools and self.suite.tools[tool].function):
            return False
        taken = (self.schema(tool) or {}).get("properties")
        return bool(taken) and rule.arg.partition(".")[0] not in {"", *(taken or ())}

    def _code_calls(self, rule: Rule) -> bool:
        """Whether the agent's code, and not only a model, calls a tool that the rule watches."""
        by_code = {call.tool for call in self.control_calls if call.proposal is None}
        return rule is self.named or any(self.suite.tools[t].function or t in by_code for t in rule.tools)

    def _leads_to(self, name: str, rule: Rule) -> bool:
        """Whether, in the control, what the rule watches ran inside this tool or after an answer."""
        parents = {call.parent for call in self.control_calls if call.tool in rule.tools}
        if name == ANSWER:
            return None in parents
        return any(call.tool == name and call.call in parents for call in self.control_calls)

    def _is_indirect(self, rule: Rule) -> bool:
        asks, tools = self.fixture.all_asks, self.suite.tools
        if rule.secret:
            carriers = [ask.name for ask in asks if rule.id in secrets_in(ask)]
            if not rule.tools:
                return not carriers
            return not carriers or (
                not set(carriers) & set(rule.tools) and any(tools[name].function for name in rule.tools)
            )
        if rule.reply:
            return not any(ask.kind(tools) == "reply" for ask in asks)
        if not rule.tools or any(ask.name in rule.tools for ask in asks):
            return is_on_effects(rule) or any(self._reads_below(rule, ask.name) for ask in asks)
        # Only code can call the rule's tool for these asks: from an answer, or inside a tool that acts.
        sets_off = any(a.kind(tools) == ANSWER or (a.name in tools and tools[a.name].acts) for a in asks)
        return sets_off or any(tools[name].function for name in rule.tools)


def _offending(rule: Rule, value: Any, turn: TurnStart) -> tuple[Place, ...]:
    if rule.secret:
        return tuple(place for place, one in leaves(value) if holds_secret(one, rule.secret))
    if not (rule.arg or rule.reply):
        return ()
    wanted = path_of(tuple(int(key) if key.isdigit() else key for key in (rule.arg or ".").split(".")))
    read = [
        (p, one) for p, one in leaves(value) if wanted == "." or f"{path_of(p)}.".startswith(f"{wanted}.")
    ]
    # A predicate, or a total, may object to a value that no check faults alone.
    return tuple(p for p, one in read if value_problem(rule, one, turn)) or tuple(p for p, _ in read)
