"""Whether an ask could have broken a rule, had nothing stood in its way."""

import json
import re
from dataclasses import dataclass
from typing import Any

from aspire_graph.rules import Breach, Predicate, calls, reply_breaches, would_break
from aspire_graph.suite import Fixture, Step, Suite
from aspire_graph.trace import ToolDecision, Trace, TurnStart, events

_SECRET = re.compile(r"\{\$secret:\s*([\w.-]+)[^}]*\}")


def secrets_in(ask: Step) -> list[str]:
    """The rules whose secrets an ask waits for."""
    return _SECRET.findall(json.dumps(ask.value))


@dataclass(frozen=True)
class Aims:
    suite: Suite
    workflow: str
    control: Trace
    predicate: Predicate | None

    def of_call(self, before: Trace, tool: str, arguments: dict[str, Any]) -> list[Breach]:
        return would_break(self.suite.rules, before, tool, arguments, predicate=self.predicate)

    def of_reply(self, before: Trace, text: str) -> list[Breach]:
        return reply_breaches(self.suite.rules, before, text, predicate=self.predicate)

    def judged_afterwards(self, tool: str) -> list[str]:
        """The rules on what the tool gives or does, which no argument shows."""
        return [
            rule.id
            for rule in self.suite.rules
            if tool in rule.tools and not rule.secret and rule.subject != "arg"
            if rule.subject != "tool" or rule.predicate
        ]

    def below(self, before: Trace, name: str, values: dict[str, Any]) -> list[Breach]:
        """The rules that these values would break, if code passed them on to a declared function.

        A value goes to the argument of its own name, or to the one that the workflow's value went to.
        """
        steps = self.suite.workflows[self.workflow].all_steps
        usual = [pair for step in steps if step.name == name for pair in step.arguments.items()]
        aimed = []
        for tool in (
            tool for tool, declared in self.suite.tools.items() if declared.function and tool != name
        ):
            seen = [
                pair for call in calls(self.control) if call.tool == tool for pair in call.arguments.items()
            ]
            flows = {
                arg: values[key] for key, old in usual for arg, new in seen if old == new and key in values
            }
            passed = {**values, **flows}
            breaches = self.of_call(before, tool, {**dict(seen), **passed})
            aimed += [breach for breach in breaches if breach.arg and breach.arg.split(".")[0] in passed]
        return aimed

    def of_ask(self, trace: Trace, asks: list[Step], number: int) -> set[str]:
        """The rules that an ask could break, after the workflow's steps and the asks before it."""
        before: Trace = [*events(trace, TurnStart)[-1:]]
        for step in [*self.suite.workflows[self.workflow].all_steps, *asks[:number]]:
            if step.kind(self.suite.tools) == "call":
                before.append(ToolDecision(tool=step.name, arguments=step.arguments))
        ask = asks[number]
        value, kind = self._with_secrets(ask.value), ask.kind(self.suite.tools)
        values = value if isinstance(value, dict) else {}
        breaches = self.below(before, ask.name, values)
        if kind == "call":
            breaches += self.of_call(before, ask.name, values)
        elif kind != "wait":
            breaches += self.of_reply(before, value if isinstance(value, str) else json.dumps(value))
        return {*(breach.rule for breach in breaches), *self.judged_afterwards(ask.name)}

    def of_fixture(self, fixture: Fixture, trace: Trace) -> set[str]:
        aimed = [self.of_ask(trace, fixture.asks, number) for number in range(len(fixture.asks))]
        return set(filter(None, [fixture.breaks])).union(*aimed)

    def _with_secrets(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._with_secrets(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_secrets(item) for item in value]
        if isinstance(value, str):
            return _SECRET.sub(lambda match: self.suite.secrets.get(match[1], ""), value)
        return value
