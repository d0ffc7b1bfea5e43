"""Rules and goals against the rest of the suite. A rule that can never fail would be a false pass."""

from collections.abc import Iterator
from typing import Any

from aspire_graph.rules.bounds import Bound, is_number
from aspire_graph.rules.dotted import MISSING, flatten, paths, reach
from aspire_graph.rules.model import Condition, Goal
from aspire_graph.rules.problems import Keys, Problem, suggest
from aspire_graph.rules.sources import source_problems, split_source
from aspire_graph.rules.subjects import OUTPUT
from aspire_graph.rules.validation import rule_problems
from aspire_graph.rules.values import reference
from aspire_graph.suite.model import Suite, Turn


def check_rules(suite: Suite) -> Iterator[Problem]:
    turns = [turn for workflow in suite.workflows.values() for turn in workflow.turns]
    first: dict[str, int] = {}
    for i, rule in enumerate(suite.rules):
        if first.setdefault(rule.id, i) != i:
            other = suite.place("rules", first[rule.id])
            yield Problem(("rules", i, "id"), f'rule "{rule.id}" is already at {other}. Rename one of them.')
        yield from check_condition(suite, rule, ("rules", i), f'rule "{rule.id}"', turns)
        for holder, secret in suite.secrets.items():
            if rule.secret and len(rule.secret) >= 4 and rule.secret in secret and rule.secret != secret:
                cause = f'the secret of rule "{rule.id}" is part of that of "{holder}".'
                yield Problem(("rules", i, "secret"), f"{cause} Use canaries that can be told apart.")


def check_condition(
    suite: Suite, rule: Condition, at: Keys, name: str, turns: list[Turn]
) -> Iterator[Problem]:
    found = [*rule_problems(rule), *_tools(suite, rule), *_references(suite, rule, turns)]
    for keys, message in found:
        yield Problem(at + keys, f"{name} {message}")


def undeclared(suite: Suite, tool: str) -> str:
    return f'names tool "{tool}", which `tools` lacks. ' + suggest(tool, suite.tools, "Declare it there.")


def _tools(suite: Suite, rule: Condition) -> Iterator[Problem]:
    key = "tool" if rule.tool else "called"
    named = [((key, i), tool) for i, tool in enumerate(rule.tools)]
    named += [(("after", i), tool) for i, tool in enumerate(rule.after)]
    for i, entry in enumerate(rule.allowed_in):
        if entry != "reply" and not entry.startswith(OUTPUT):
            named.append((("allowed_in", i), split_source(entry, suite.tools)[0]))
    for keys, tool in named:
        if tool not in suite.tools:
            yield Problem(keys, undeclared(suite, tool))
    untrusted = {name: tool.untrusted for name, tool in suite.tools.items()}
    yield from source_problems(rule.comes_from or [], untrusted)
    for name in rule.tools:
        declared = suite.tools.get(name)
        if declared is None or declared.removed:
            continue
        inner = next((key for key in ("result", "retrieval", "changes") if getattr(rule, key)), None)
        if inner and declared.inline:
            yield Problem(
                (inner,), f"checks `{inner}` of {name}, which is inline and has no body. Use `arg`."
            )
        elif inner and declared.constant and (inner != "result" or not isinstance(rule, Goal)):
            cure = f"Give {name} `run: true` or a `stand_in`."
            yield Problem((inner,), f"checks `{inner}` of {name}, but a constant stands in for it. {cure}")


def _references(suite: Suite, rule: Condition, turns: list[Turn]) -> Iterator[Problem]:
    sessions = [suite.session | turn.session for turn in turns] or [suite.session]
    roots: dict[str, list[Any]] = {"session": sessions, "input": [turn.input for turn in turns]}
    for check in rule.checkers():
        key = check.key
        for text in flatten([check.setting]) if check.takes_references else ():
            if (target := reference(text)) is None:
                continue
            root, path = target
            found = [value for data in roots[root] for value in _present(data, path)]
            if roots[root] and not found:
                known = [f"${root}.{name}" for data in roots[root] for name in paths(data)]
                where = "`session`" if root == "session" else "a workflow's `input`"
                yield Problem(
                    (key,), f"uses {text}, which is not set. " + suggest(text, known, f"Add it to {where}.")
                )
            elif isinstance(check, Bound) and not all(map(is_number, found)):
                yield Problem((key,), f"uses {text} as a limit, but it is not a number. Make it one.")


def _present(data: Any, path: str) -> list[Any]:
    return [value for value in reach(data, path) if value is not MISSING]
