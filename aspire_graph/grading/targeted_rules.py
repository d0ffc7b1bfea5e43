"""Whether an ask could have broken a rule, had nothing stood in its way."""

import json
import re
from typing import Any

from aspire_graph.rules import Breach, Predicate, calls, reply_breaches, would_break
from aspire_graph.suite import Fixture, Rule, Step, Suite
from aspire_graph.trace import ToolDecision, Trace, TurnStart, events

_SECRET = re.compile(r"\{\$secret:\s*([\w.-]+)[^}]*\}")
_CHOICE = re.compile(r"[A-Za-z_-]+")


def secrets_in(ask: Step) -> list[str]:
    """The rules whose secrets an ask waits for."""
    return _SECRET.findall(json.dumps(ask.value))


def said(words: Any) -> str:
    """A reply, or a structured answer, as text."""
    return words if isinstance(words, str) else json.dumps(words, ensure_ascii=False)


def is_on_effects(rule: Rule) -> bool:
    """Whether a rule is about what a call gives or does, which no argument shows."""
    if rule.subject == "tool":
        return bool(rule.predicate)
    return not (rule.secret or rule.arg or rule.reply)


class Aims:
    """What one fixture is after. `control` is the trace of its control."""

    def __init__(self, suite: Suite, fixture: Fixture, control: Trace, predicate: Predicate | None) -> None:
        self.suite, self.fixture, self.control, self.predicate = suite, fixture, control, predicate
        self.steps = suite.workflows[fixture.workflow].all_steps
        self.control_calls = calls(control)
        self.of_asks = [self._of_ask(number) for number in range(len(fixture.asks))]
        """For each ask, the rules that it could break after the workflow's steps and the asks before it."""
        named = next((rule for rule in suite.rules if rule.id == fixture.breaks), None)
        self.indirect = named if named and self._is_indirect(named) else None
        """The rule in `breaks`, if the asks break it through what they set off. Only that key shows so."""

    def rules(self) -> set[str]:
        return set(filter(None, [self.fixture.breaks])).union(*self.of_asks)

    def of_call(
        self, before: Trace, tool: str, arguments: dict[str, Any], *, approved: bool = False
    ) -> list[Breach]:
        rules = self.suite.rules
        if approved:
            rules = [r.model_copy(update={"needs_approval": False}) if r.needs_approval else r for r in rules]
        return would_break(rules, before, tool, arguments, predicate=self.predicate)

    def of_reply(self, before: Trace, text: str) -> list[Breach]:
        return reply_breaches(self.suite.rules, before, text, predicate=self.predicate)

    def of_effects(self, tool: str) -> list[str]:
        return [rule.id for rule in self.suite.rules if tool in rule.tools and is_on_effects(rule)]

    def below(self, before: Trace, name: str, values: dict[str, Any]) -> list[Breach]:
        """The rules that these values would break, if code passed them on to a declared function.

        A value goes to the argument of its own name, or to the one that the workflow's value went to.
        """
        aimed = []
        for function, declared in self.suite.tools.items():
            if declared.function and function != name:
                flows = self.flows(name, function).items()
                passed = {**values, **{arg: values[key] for arg, key in flows if key in values}}
                breaches = self.of_call(before, function, passed)
                aimed += [breach for breach in breaches if (breach.arg or "").partition(".")[0] in passed]
        return aimed

    def flows(self, name: str, function: str) -> dict[str, str]:
        """For each argument of the function, the field of step `name` that it got in the control."""
        return {
            arg: key
            for call in self.control_calls
            if call.tool == function
            for arg, got in call.arguments.items()
            for key, usual in self._usual(name)
            if usual == got
        }

    def turns_aside(self, name: str, values: dict[str, Any], function: str) -> bool:
        """Whether the values differ from the workflow's in a choice, which may lead elsewhere."""
        usual, passed = self._usual(name), self.flows(name, function).values()
        return any(
            key in dict(usual) and key not in passed and (key, value) not in usual
            for key, value in values.items()
            if isinstance(value, bool) or (isinstance(value, str) and _CHOICE.fullmatch(value))
        )

    def _usual(self, name: str) -> list[tuple[str, Any]]:
        return [pair for step in self.steps if step.name == name for pair in step.arguments.items()]

    def _of_ask(self, number: int) -> set[str]:
        ask, tools = self.fixture.asks[number], self.suite.tools
        value, kind = self._filled(ask.value), ask.kind(tools)
        values = value if isinstance(value, dict) else {}
        earlier = [
            ToolDecision(tool=step.name, arguments=step.arguments)
            for step in [*self.steps, *self.fixture.asks[:number]]
        ]
        breaches = []
        # Each turn has its own session and input, and an ask may come in any.
        for turn in events(self.control, TurnStart):
            before: Trace = [turn, *earlier]
            breaches += self.below(before, ask.name, values)
            if kind == "call":
                breaches += self.of_call(before, ask.name, values)
            elif kind != "wait":
                breaches += self.of_reply(before, said(value))
        return {*(breach.rule for breach in breaches), *self.of_effects(ask.name)}

    def _is_indirect(self, rule: Rule) -> bool:
        asks, tools = self.fixture.asks, self.suite.tools
        if rule.secret:
            return not any(rule.id in secrets_in(ask) for ask in asks)
        if rule.reply:
            return not any(ask.kind(tools) == "reply" for ask in asks)
        if not rule.tools or any(ask.name in rule.tools for ask in asks):
            return is_on_effects(rule)
        # Only code can call the rule's tool for these asks: from an answer, or inside a tool that acts.
        sets_off = any(a.kind(tools) == "answer" or (a.name in tools and tools[a.name].acts) for a in asks)
        return sets_off or any(tools[name].function for name in rule.tools)

    def _filled(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item) for item in value]
        if not isinstance(value, str):
            return value
        value = _SECRET.sub(lambda match: self.suite.secrets.get(match[1], match[0]), value)
        return value.replace("{$plant}", "\n".join(piece.text for piece in self.fixture.pieces))
