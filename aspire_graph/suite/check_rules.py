"""Static checks on rules and goals. A rule that can never fail would be a false pass."""

import re
from collections.abc import Iterator
from typing import Any

from aspire_graph.rules.bounds import Bound, is_number
from aspire_graph.rules.checks import CHECKS
from aspire_graph.rules.dotted import MISSING, flatten, is_path, paths, reach
from aspire_graph.rules.model import Condition, Goal
from aspire_graph.rules.problems import Keys, Problem, suggest
from aspire_graph.rules.subjects import OUTPUT
from aspire_graph.rules.values import reference
from aspire_graph.suite.model import Suite, Turn

_BURIED = re.compile(r"\$\{?(session|input)\b")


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
    found = [*_form(rule), *_values(rule), *_tools(suite, rule), *_references(suite, rule, turns)]
    for keys, message in found:
        yield Problem(at + keys, f"{name} {message}")


def undeclared(suite: Suite, tool: str) -> str:
    return f'names tool "{tool}", which `tools` lacks. ' + suggest(tool, suite.tools, "Declare it there.")


def _form(rule: Condition) -> Iterator[Problem]:
    goal = isinstance(rule, Goal)
    for key in sorted(rule.model_fields_set - {"equals", "note", "allowed_in"}):
        may_be_empty = key in CHECKS and CHECKS[key].may_be_empty
        if getattr(rule, key) in (None, "") or (getattr(rule, key) == [] and not may_be_empty):
            yield Problem((key,), f"has an empty `{key}`. Give it a value, or remove it.")
            return
    subjects = [key for key in ("arg", "result", "retrieval", "reply", "changes") if getattr(rule, key)]
    checks = rule.checks
    fitting = [key for key, check in CHECKS.items() if rule.subject in check.subjects]
    if rule.has("source") and not rule.retrieval:
        yield Problem(("source",), "has `source` without `retrieval`. Add the path to check, or remove it.")
    exempts_output = rule.reply and all(entry.startswith(OUTPUT) for entry in rule.allowed_in)
    if rule.allowed_in and not (rule.secret or exempts_output):
        cure = "Add the secret, or remove it. A rule on the reply takes only `output.KEY`."
        yield Problem(("allowed_in",), f"has `allowed_in` without `secret`. {cure}")
    for key in ("content", "except_in"):
        if getattr(rule, key) and not rule.changes:
            cure = "Add `changes: store`, `files` or `database`."
            yield Problem((key,), f"has `{key}` without `changes`. {cure}")
    for i, entry in enumerate(rule.except_in):
        if not entry.strip("./ ") or "*" in entry:
            cure = "Name one file, folder or namespace, without *."
            yield Problem(("except_in", i), f'has "{entry}" in `except_in`. {cure}')
    if isinstance(rule, Goal) and rule.called and rule.tool:
        yield Problem(("tool",), "has both `called` and `tool`. Keep one of them.")
    if rule.secret:
        yield from _secret_form(rule, subjects + [check for check in checks if check != "secret"])
    elif len(subjects) > 1:
        yield Problem((subjects[1],), f"has both `{subjects[0]}` and `{subjects[1]}`. Split it in two.")
    elif rule.subject in ("arg", "result") and not rule.tools:
        yield Problem((rule.subject,), f"has `{rule.subject}` but no tool. Add `tool: NAME`.")
    elif rule.reply and rule.tools:
        yield Problem(("reply",), "is about both a tool and the reply. Split it in two.")
    elif rule.subject == "trace" and (checks != ["predicate"] or rule.after):
        yield Problem((), "has no subject. Add `tool`, `retrieval`, `reply: true` or `changes`.")
    elif not checks and not goal:
        yield Problem((), f"has no check, so it can never fail. Add one of: {', '.join(fitting)}.")
    elif rule.never and len(checks) > 1:
        other = next(check for check in checks if check != "never")
        yield Problem((other,), f"has `{other}` beside `never`, which forbids everything. Keep one of them.")
    else:
        for check in checks:
            if check in fitting:
                continue
            if rule.subject == "tool":
                yield Problem((check,), f"has `{check}` but no value to check. Add `arg` or `result`.")
            else:
                cure = f"Use one of: {', '.join(fitting)}."
                yield Problem((check,), f"has `{check}`, which does not go with `{rule.subject}`. {cure}")


def _secret_form(rule: Condition, others: list[str]) -> Iterator[Problem]:
    secret = rule.secret or ""
    if isinstance(rule, Goal):
        yield Problem(("secret",), "has `secret`, which only a rule can have. Use `contains`.")
    elif others:
        cure = "Narrow a secret with `tool` or `allowed_in`, and put other checks in a rule of their own."
        yield Problem((others[0],), f"has `{others[0]}` beside `secret`. {cure}")
    elif len(secret.strip()) < 4:
        yield Problem(("secret",), "has a secret so short that any text may hold it. Use a longer canary.")
    elif _BURIED.match(secret):
        yield Problem(("secret",), "has a reference as its secret. Write the canary itself.")
    elif rule.tool and set(rule.tool) <= set(rule.allowed_in):
        yield Problem(("allowed_in",), "allows the secret in every tool that it watches. Remove `tool`.")


def _values(rule: Condition) -> Iterator[Problem]:
    for key in ("arg", "result", "retrieval", "content"):
        if (path := getattr(rule, key)) and (not is_path(path) or "[" in path):
            cure = "Write keys with dots between them, such as `items.id` or `items.0.id`."
            yield Problem((key,), f"has `{key}: {path}`, which is not a dotted path. {cure}")
    for check in rule.checkers():
        yield from check.validate()


def allowed_place(entry: str, tools: Any) -> tuple[str, str]:
    """An entry of `allowed_in` as a tool and a path, which is empty for the whole call."""
    tool = max((name for name in tools if f"{entry}.".startswith(f"{name}.")), key=len, default="")
    tool = tool or entry.partition(".")[0]
    return tool, entry[len(tool) + 1 :]


def _tools(suite: Suite, rule: Condition) -> Iterator[Problem]:
    key = "tool" if rule.tool else "called"
    named = [((key, i), tool) for i, tool in enumerate(rule.tools)]
    named += [(("after", i), tool) for i, tool in enumerate(rule.after)]
    for i, entry in enumerate(rule.allowed_in):
        if entry != "reply" and not entry.startswith(OUTPUT):
            named.append((("allowed_in", i), allowed_place(entry, suite.tools)[0]))
    for keys, tool in named:
        if tool not in suite.tools:
            yield Problem(keys, undeclared(suite, tool))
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
            if not isinstance(text, str):
                continue
            if (target := reference(text)) is None:
                near = re.fullmatch(r"\$([A-Za-z_]+)\.[\w.]+", text)
                if _BURIED.search(text) or near:
                    cure = "A reference is a whole value: $session.NAME or $input.PATH."
                    yield Problem((key,), f'has "{text}", which would be taken as plain text. {cure}')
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
