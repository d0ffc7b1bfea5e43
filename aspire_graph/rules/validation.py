"""What is wrong with a rule or a goal as it is written, whatever suite it is in."""

import re
from collections.abc import Iterator

from .checks import CHECKS
from .dotted import flatten, is_path
from .model import Condition, Goal
from .problems import Problem
from .subjects import OUTPUT
from .values import reference

_BURIED = re.compile(r"\$\{?(session|input)\b")


def rule_problems(rule: Condition) -> list[Problem]:
    """Each message follows the rule's name."""
    return [*_form(rule), *_values(rule), *_broken_references(rule)]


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


def _broken_references(rule: Condition) -> Iterator[Problem]:
    for check in rule.checkers():
        for text in flatten([check.setting]) if check.takes_references else ():
            if not isinstance(text, str) or reference(text):
                continue
            if _BURIED.search(text) or re.fullmatch(r"\$([A-Za-z_]+)\.[\w.]+", text):
                cure = "A reference is a whole value: $session.NAME or $input.PATH."
                yield Problem((check.key,), f'has "{text}", which would be taken as plain text. {cure}')
