"""Which rules a guard can enforce. One that it cannot is an error, unless it is skipped by name."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

from ..rules.check import ValueCheck
from ..rules.model import Rule
from ..rules.problems import SuiteError, suggest
from ..rules.sources import split_source
from ..rules.values import reference
from .rulebook import Rulebook


def tools_of(rule: Rule, declared: Mapping[str, Any]) -> list[str]:
    """The tools whose calls the guard must see to enforce a rule."""
    sources = [one for one in rule.comes_from or () if not reference(one)]
    return [*rule.tools, *rule.after, *(split_source(one, declared)[0] for one in sources)]


def obstacles(rule: Rule, acting: Container[str], *, streams: bool) -> dict[str, str]:
    """Why the guard cannot enforce a rule, by the name that skips it: `RULE`, or `RULE:TOOL` for one tool."""
    if why := _obstacle(rule, streams):
        return {rule.id: why}
    on_results = rule.subject in ("result", "tool") and any(
        isinstance(check, ValueCheck) for check in rule.checkers()
    )
    late = [tool for tool in rule.tools if on_results and tool in acting]
    return {
        f"{rule.id}:{tool}": f"checks the result of {tool}, which has already acted when its result comes"
        for tool in late
    }


def _obstacle(rule: Rule, streams: bool) -> str | None:
    if why := next(filter(None, (check.only_in_tests for check in rule.checkers())), None):
        return why
    if rule.changes:
        return f"watches changes to the {rule.changes}, which only the sandbox sees"
    if rule.retrieval and rule.source == "store":
        return "watches what is read from the store, which only the sandbox sees"
    if rule.subject == "trace":
        return "judges a whole trace, which is complete only when the run is over"
    if rule.reply and streams:
        return "checks the reply, which `agent.streams` says that callers get before it is complete"
    return None


def without_skipped(rules: Iterable[Rule], skipped: Container[str]) -> list[Rule]:
    """Each rule that is left, on the tools that are left of it."""
    kept = []
    for rule in rules:
        tools = [tool for tool in rule.tools if f"{rule.id}:{tool}" not in skipped]
        if rule.id not in skipped and (tools or not rule.tools):
            kept.append(rule.model_copy(update={"tool": tools}))
    return kept


def enforced_rules(book: Rulebook, skip: Iterable[str]) -> list[Rule]:
    skipped = {skip} if isinstance(skip, str) else set(skip)
    names = [name for rule in book.rules for name in (rule.id, *(f"{rule.id}:{tool}" for tool in rule.tools))]
    problems = [
        f'`skip` names "{name}", which is no rule of the suite. {suggest(name, names)}'
        for name in sorted(skipped.difference(names))
    ]
    acting = {name for name, tool in book.tools.items() if tool.acts}
    rules = without_skipped(book.rules, skipped)
    for rule in rules:
        for name, why in obstacles(rule, acting, streams=bool(book.agent.streams)).items():
            problems.append(book.at_rule(rule.id, f"{why}. {skip_cure(name)}"))
    if not (problems or rules):
        problems.append("`skip` names every rule, so the guard would allow everything. Leave the guard out.")
    if problems:
        raise SuiteError(problems)
    return rules


def skip_cure(name: str) -> str:
    return f'The guard cannot enforce that. Enforce it in your own code, and add "{name}" to `skip`.'
