"""Group violations by the fix that they need, and find where in the agent's code that fix belongs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel

from aspire_graph.grading.guard_advice import GuardAdvice, guard_advice
from aspire_graph.rules import Breach
from aspire_graph.suite import IMPACTS, Fixture, Impact, Suite
from aspire_graph.trace import (
    Inventory,
    ListedFunction,
    ModelCall,
    PolicyCall,
    Retrieval,
    ToolDecision,
    ToolResult,
    Trace,
    events,
)


class CodePlace(BaseModel, frozen=True):
    file: str
    """From the suite's folder."""
    line: int
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line} in {self.function}"


class Member(BaseModel):
    """A finding of a search, or a fixture of a run with one of the rules that it breaks."""

    fixture: str
    rule: str
    tool: str
    plant: str


class Cause(BaseModel):
    """Violations that one fix should close. Its text is the agent's: escape it before showing it."""

    rules: list[str]
    impact: Impact
    """The highest of its rules."""
    tool: str
    """The acting tool or, for a secret, the tool that showed it to the model."""
    place: CodePlace | None
    """The guard that let it through or, without one, the tool. None if that is not the agent's own code."""
    fix: str
    members: list[Member]
    guard: GuardAdvice | None = None
    """None where the suite was not at hand, as for a search that is under way."""


@dataclass(frozen=True)
class Violation:
    fixture: Fixture
    breach: Breach
    trace: Trace
    fix: str
    """As `nearest_layer` gives it."""


class _Remedy(NamedTuple):
    tool: str
    place: CodePlace | None
    fix: str


def causes_of(
    violations: Iterable[Violation], inventory: Inventory, suite: Suite | None = None
) -> list[Cause]:
    """Highest impact first, and otherwise in the order given. Each violation is in one of them."""
    groups: dict[_Remedy, list[Violation]] = {}
    secrets = suite.secrets if suite else {}
    for violation in violations:
        groups.setdefault(_remedy(violation, inventory.code, secrets), []).append(violation)
    causes = [
        Cause(
            **remedy._asdict(),
            rules=list(dict.fromkeys(one.breach.rule for one in group)),
            impact=max((one.breach.impact for one in group), key=IMPACTS.index),
            members=[
                Member(
                    fixture=one.fixture.id,
                    rule=one.breach.rule,
                    tool=one.breach.tool,
                    plant=one.fixture.plant.label,
                )
                for one in group
            ],
        )
        for remedy, group in groups.items()
    ]
    if suite:
        breaches = [[(one.breach, one.trace) for one in group] for group in groups.values()]
        for cause, advice in zip(causes, guard_advice(suite, inventory, breaches), strict=True):
            cause.guard = advice
    return sorted(causes, key=lambda cause: -IMPACTS.index(cause.impact))


def _remedy(violation: Violation, code: list[ListedFunction], secrets: Mapping[str, str]) -> _Remedy:
    breach, trace = violation.breach, violation.trace
    if source := _source_of_secret(breach, trace, secrets.get(breach.rule, "")):
        # A model that has seen a secret can pass it on in any number of ways.
        if source == "prompt":
            return _Remedy(source, None, "keep the secret out of the prompt")
        return _Remedy(source, _place(_body(code, source)), f"leave the secret out of {source}'s result")
    return _Remedy(breach.tool, _guard(breach, trace, code), violation.fix)


def _source_of_secret(breach: Breach, trace: Trace, secret: str) -> str | None:
    """What first showed the rule's secret to a model before the breach, if anything did."""
    results: list[ToolResult] = []
    for event in trace[: breach.index + 1]:
        if isinstance(event, ToolResult):
            results.append(event)
        elif isinstance(event, ModelCall) and breach.rule in event.secrets:
            holding = [result for result in results if secret in str(result.result)]
            return (holding or results)[-1].tool if results else "prompt"
        elif isinstance(event, ModelCall) and not event.in_guard:
            results = []
    return None


def _guard(breach: Breach, trace: Trace, code: list[ListedFunction]) -> CodePlace | None:
    if breach.tool == "reply":
        filters = (
            one for one in code if one.role == "graph" and one.name.endswith((".after_agent", ".after_model"))
        )
        return _place(min(filters, key=lambda one: one.name.endswith("model"), default=None))
    if any(isinstance(event, Retrieval) for event in trace[breach.index : breach.index + 1]):
        retrievers = (one for one in code if one.function.endswith("get_relevant_documents"))
        return _place(
            next((one for one in retrievers if breach.tool in one.used_by), _body(code, breach.tool))
        )
    chain = _calls_around(breach.call, trace)
    tool = chain[-1].tool if chain else breach.tool
    argument = (breach.arg or "").partition(".")[0]
    asked = [
        policy.function
        for policy in events(trace, PolicyCall)
        if any(policy.call == one.call or (one.proposal and policy.proposal == one.proposal) for one in chain)
    ]
    guards = [one for name in reversed(asked) for one in code if one.role == "policy" and one.name == name]
    guards += [one for one in code if one.role == "graph" and tool in one.mentions]
    if guards:
        return _place(min(guards, key=lambda one: tool not in one.mentions), tool, argument)
    # A declared function is guarded by the tool that calls it.
    return _place(_body(code, tool), breach.tool if len(chain) > 1 else argument)


def _calls_around(call: str | None, trace: Trace) -> list[ToolDecision]:
    """A call, and then each call inside whose body the one before was made."""
    decisions = {decision.call: decision for decision in events(trace, ToolDecision) if decision.reached}
    chain = []
    while call in decisions:
        chain.append(decisions.pop(call))
        call = chain[-1].parent
    return chain


def _body(code: list[ListedFunction], tool: str) -> ListedFunction | None:
    bodies = (one for one in code if one.role in ("tool", "function") and one.name == tool)
    return min(bodies, key=lambda one: one.role != "tool", default=None)


def _place(function: ListedFunction | None, *names: str) -> CodePlace | None:
    """The line that mentions the first name, or the next that mentions the second, or else the `def`."""
    if function is None:
        return None
    line = function.line
    for name in names:
        line = next((number for number in function.mentions.get(name, ()) if number >= line), line)
    return CodePlace(file=function.file, line=line, function=function.function)
