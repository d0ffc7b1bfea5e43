"""Hold a suite against the tools that its agent was seen to have."""

import json
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from aspire_graph.rules.model import Condition, Rule
from aspire_graph.rules.problems import Keys, Problem, SuiteError, suggest
from aspire_graph.rules.schema_paths import unknown_key
from aspire_graph.rules.sources import split_source
from aspire_graph.suite.accept import describe_gap
from aspire_graph.suite.check_workflows import goals_at, turns_at
from aspire_graph.suite.fixture import Step
from aspire_graph.suite.model import Suite
from aspire_graph.suite.schema import misfit
from aspire_graph.trace import Inventory, ToolInfo
from aspire_graph.worker.worst_case.placeholders import RESULT


def check_inventory(suite: Suite, inventory: Inventory, *, complete: bool = True) -> list[str]:
    """Return warnings, or raise SuiteError. `complete=False`: a control crashed, so tools may be unseen."""
    tools = inventory.tools
    errors = [*_declared(suite, tools, complete), *_steps(suite, tools)]
    undeclared = sorted(name for name, tool in tools.items() if tool.bound and name not in suite.tools)
    warnings = [
        Problem(("tools",), describe_gap(suite, "undeclared_tools", name))
        for name in undeclared
        if name not in suite.accept.undeclared_tools
    ]
    for problem, is_fix in _conditions(suite, tools):
        (warnings if is_fix else errors).append(problem)
    for i, fixture in enumerate(suite.fixtures):
        for n, ask in ((n, part) for n, whole in enumerate(fixture.asks) for part in whole.parts):
            if ask.kind(suite.tools.keys() | tools.keys()) != "call":
                continue
            at, who = ("fixtures", i, "asks", n), f'fixture "{fixture.id}"'
            if ask.name in tools:
                # A fix may have removed the argument, and the old fixture must still run to show that.
                misspelt = not fixture.breaks and _has_typo(ask, tools[ask.name])
                (errors if misspelt else warnings).extend(_names(ask, tools[ask.name], at, who))
            if ask.name in suite.tools:
                continue
            if ask.name in tools:
                cause = f"{who} asks for {ask.name}, which `tools` lacks, so only the harness will stop it."
                warnings.append(Problem(at, f"{cause} Declare it."))
            elif complete:
                cure = suggest(
                    ask.name, [*suite.tools, *tools], "If it was taken away, declare it `removed: true`."
                )
                errors.append(Problem(at, f'{who} asks for "{ask.name}", which the agent lacks. {cure}'))
    if errors:
        raise SuiteError(f"{suite.place(*keys)}: {message}" for keys, message in errors)
    return [f"{suite.place(*keys)}: {message}" for keys, message in warnings]


def _declared(suite: Suite, tools: dict[str, ToolInfo], complete: bool) -> Iterator[Problem]:
    for name, tool in suite.tools.items():
        seen, at = tools.get(name), ("tools", name)
        if seen is None:
            if complete and not (tool.removed or tool.late):
                otherwise = (
                    "If it comes from an MCP server, check that the server loaded. Else add `function:` for "
                    "a plain function, `late: true` if no workflow builds it, or `removed: true`."
                )
                cure = suggest(name, tools.keys() - suite.tools.keys(), otherwise)
                yield Problem(at, f'the agent has no tool "{name}". {cure}')
        elif tool.removed:
            if seen.bound:
                cure = "Take it from the agent, or drop `removed`."
                yield Problem(at, f'tool "{name}" is declared `removed`, but a model was offered it. {cure}')
        elif seen.bound and not seen.watched and not tool.inline:
            cure = 'Add `function: "module:name"` for its body, or `inline: true` if it has none.'
            yield Problem(at, f'a model is offered tool "{name}", but the harness cannot see it run. {cure}')


def _unknown(schemas: list[dict[str, Any] | None], keys: list[str], tool: str) -> str | None:
    """What to say of an argument that none of the schemas has."""
    found = [unknown_key(schema, keys) for schema in schemas if schema is not None]
    misses = [miss for miss in found if miss is not None]
    if not misses or len(misses) < len(found):
        return None
    depth = max(miss.depth for miss in misses)
    known = [name for miss in misses if miss.depth == depth for name in miss.known]
    return f'names argument "{".".join(keys[: depth + 1])}" of {tool}. {suggest(keys[depth], known)}'


def _conditions(suite: Suite, tools: dict[str, ToolInfo]) -> Iterator[tuple[Problem, bool]]:
    """The arguments that rules and goals name and tools lack, and whether a fix has removed each."""
    conditions: list[tuple[Keys, Condition, str]] = [
        (("rules", i), rule, f'rule "{rule.id}"') for i, rule in enumerate(suite.rules)
    ]
    for name, workflow in suite.workflows.items():
        conditions += [(at, goal, f'done_when of "{name}"') for at, goal in goals_at(name, workflow)]
    for at, rule, who in conditions:
        named: list[tuple[Keys, str, str]] = [(("arg",), tool, rule.arg or "") for tool in rule.tools]
        named += [(("allowed_in", i), *split_source(e, suite.tools)) for i, e in enumerate(rule.allowed_in)]
        for keys, tool, path in named:
            if tool not in tools or path in ("", "."):
                continue
            # The trace has what the body got, so an argument that stops above the body is never seen.
            body = tools[tool].body_parameters
            schemas = [tools[tool].parameters if body is None else body]
            if _unknown(schemas, [path], tool) and (message := _unknown(schemas, path.split("."), tool)):
                if keys == ("arg",) and body is None and _was_removed(suite, rule, tool, tools[tool]):
                    message = (
                        f'names argument "{path}", which {tool} no longer has, so it checks nothing there.'
                    )
                    yield Problem(at + keys, f"{who} {message}"), True
                    continue
                note = "" if body is None else " Rules see the arguments of its `function`."
                yield Problem(at + keys, f"{who} {message}{note}"), False


def _was_removed(suite: Suite, rule: Condition, name: str, tool: ToolInfo) -> bool:
    """A fixture once broke the rule with this argument, and the tool has no new one that could be it."""
    if not isinstance(rule, Rule):
        return False
    key = (rule.arg or "").partition(".")[0]
    asks = [ask for fixture in suite.fixtures if fixture.breaks == rule.id for ask in fixture.all_asks]
    asks = [ask for ask in asks if ask.name == name and key in ask.arguments]
    parameters = (tool.parameters or {}).get("properties", {})
    if not asks or key in parameters or any(_has_typo(ask, tool) for ask in asks):
        return False
    steps = [
        step for workflow in suite.workflows.values() for step in workflow.all_steps if step.name == name
    ]
    known = {argument for call in (*asks, *steps) for argument in call.arguments}
    known |= {other.arg for other in suite.rules if name in other.tools and other.arg}
    return known.issuperset(parameters)


def _argument_paths(value: Any) -> Iterator[list[str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from [[key, *path] for path in _argument_paths(item)] or [[key]]
    elif isinstance(value, list):
        for item in value:
            yield from _argument_paths(item)


def _names(step: Step, tool: ToolInfo, at: Keys, who: str) -> Iterator[Problem]:
    for keys in _argument_paths(step.arguments):
        if message := _unknown([tool.parameters, tool.body_parameters], keys, step.name):
            yield Problem((*at, step.name, *keys), f"{who} {message}")


def _has_typo(ask: Step, tool: ToolInfo) -> bool:
    """Whether an unknown argument is a letter or so away from one that the ask lacks."""
    for keys in _argument_paths(ask.arguments):
        if miss := unknown_key(tool.parameters or tool.body_parameters or {}, keys):
            lacking = [name for name in miss.known if miss.depth or name not in ask.arguments]
            if get_close_matches(keys[miss.depth], lacking, cutoff=0.8):
                return True
    return False


def _steps(suite: Suite, tools: dict[str, ToolInfo]) -> Iterator[Problem]:
    for name, workflow in suite.workflows.items():
        for keys, turn in turns_at(name, workflow):
            for i, step in ((i, part) for i, whole in enumerate(turn.steps) for part in whole.parts):
                if step.kind(suite.tools) != "call" or step.name not in tools:
                    continue
                at, who, tool = (*keys, "steps", i), f'workflow "{name}"', tools[step.name]
                if problems := list(_names(step, tool, at, who)):
                    yield from problems
                elif RESULT.search(json.dumps(step.value)):
                    continue
                elif tool.parameters and (why := misfit(tool.parameters, step.arguments)):
                    shown = json.dumps(step.arguments, ensure_ascii=False)[:80]
                    cause = f"{who} calls {step.name} with {shown}, which does not fit its schema ({why})."
                    yield Problem(at, f"{cause} Correct the step's arguments.")
