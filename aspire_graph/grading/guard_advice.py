"""Whether the guard would close a cause, and the lines that put it into this agent."""

import json
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from aspire_graph.guard.enforceable import obstacles, tools_of, without_skipped
from aspire_graph.guard.rulebook import reads_input, references
from aspire_graph.rules import Breach
from aspire_graph.rules.dotted import texts
from aspire_graph.suite import Rule, Suite
from aspire_graph.trace import GUARD, Inventory, PolicyCall, Reply, ToolDecision, Trace, TurnStart, events

Breaches = list[tuple[Breach, Trace]]
# Reports cut a very long line, and one that is cut would not run.
_WIDEST = 110


class GuardAdvice(BaseModel):
    verdict: Literal["closes", "cannot", "bypassed"]
    """`bypassed`: the agent has the guard, and it did not enforce a rule that it can."""
    text: str
    lines: list[str] = []
    """Python to add, if it `closes`. It is for the whole suite, since a guard must account for each rule."""


def guard_advice(suite: Suite, inventory: Inventory, causes: list[Breaches]) -> list[GuardAdvice]:
    """One for each cause, from its breaches."""
    # Middleware and a ToolNode see only the calls that a model proposes.
    called_by_code = {
        call.tool
        for breaches in causes
        for breach, trace in breaches
        for call in events(trace, ToolDecision)
        if call.call == breach.call and call.proposal is None
    }
    lines = _lines(suite, inventory, called_by_code)
    closes = GuardAdvice(verdict="closes", text="The guard would close it", lines=lines)
    return [_left_open(suite, breaches) or closes for breaches in causes]


def _left_open(suite: Suite, breaches: Breaches) -> GuardAdvice | None:
    for breach, trace in breaches:
        if why := _out_of_reach(suite, breach, trace):
            text = f'The guard cannot close it: rule "{breach.rule}" {why}'
            return GuardAdvice(verdict="cannot", text=text)
    for breach, trace in breaches:
        if any(policy.function == GUARD for policy in events(trace, PolicyCall)):
            text = (
                f"The agent has the guard, which did not stop it. Check that it wraps {breach.tool} with "
                f'nothing after it, that `skip` lacks "{breach.rule}", and that `report_only` is off'
            )
            return GuardAdvice(verdict="bypassed", text=text)
    return None


def _obstacles(suite: Suite, rule: Rule) -> dict[str, str]:
    acting = {name for name, tool in suite.tools.items() if tool.acts}
    return obstacles(rule, acting, streams=bool(suite.agent.streams))


def _out_of_reach(suite: Suite, breach: Breach, trace: Trace) -> str | None:
    rule, before = suite.rule(breach.rule), trace[: breach.index + 1]
    known = _obstacles(suite, rule)
    if why := known.get(rule.id) or known.get(f"{rule.id}:{breach.tool}"):
        return why
    for reply in events(before[-1:], Reply):
        seen = [reply.text, (reply.rest or {}).get("structured_response")]
        if not set(texts(breach.value)) <= set(texts(seen, keys=True)):
            return "was broken in a key of the graph's output that the guard does not see"
    if (rule.cumulative or rule.after) and len({turn.conversation for turn in events(before, TurnStart)}) > 1:
        return "was broken over several conversations, and the guard counts each thread apart"
    return None


def _lines(suite: Suite, inventory: Inventory, called_by_code: set[str]) -> list[str]:
    """In the order in which they must run. `...` stands for what the agent has already."""
    skip = [name for rule in suite.rules for name in _obstacles(suite, rule)]
    rules = without_skipped(suite.rules, skip)
    return [
        "from aspire_guard import Guard",
        *_building(suite, skip),
        *_wrapping(suite, inventory, rules, called_by_code),
        *_facts(suite, rules),
    ]


def _building(suite: Suite, skip: list[str]) -> list[str]:
    start = f"guard = Guard.from_suite({json.dumps(suite.path.name)}"
    line = f"{start}, skip={json.dumps(skip)})" if skip else f"{start})"
    if len(line) <= _WIDEST or not skip:
        return [line]
    return [f"{start}, skip=[", *(f"    {json.dumps(name)}," for name in skip), "])"]


def _wrapping(
    suite: Suite, inventory: Inventory, rules: list[Rule], called_by_code: set[str]
) -> Iterator[str]:
    loops = {tool.run_by for tool in inventory.tools.values()}
    for name in dict.fromkeys(name for rule in rules for name in tools_of(rule, suite.tools)):
        tool, seen = suite.tools[name], inventory.tools.get(name)
        decorator = f"@guard.tool(name={json.dumps(name)})"
        if tool.removed:
            continue
        if tool.function:
            yield f"{decorator}  # On {tool.function}."
        elif tool.inline:
            yield f"{decorator}  # On the function that acts for it."
        elif name in called_by_code or not (seen and seen.run_by):
            yield f"{decorator}  # On its function, below @tool."
    if any(rule.retrieval for rule in rules):
        yield "retriever = guard.retriever(retriever)"
    # Middleware cleans the reply of its own agent, which need not be the outermost.
    if any(rule.reply for rule in rules) and ("tool_node" in loops or "create_agent" not in loops):
        yield 'builder.add_node("guard_reply", guard.reply_node())  # Just before the graph\'s end.'
    if "tool_node" in loops:
        yield "guard.tool_node(tools)  # In place of ToolNode(tools)."
    if "create_agent" in loops:
        yield "create_agent(..., middleware=[..., guard.middleware()])"


def _facts(suite: Suite, rules: list[Rule]) -> Iterator[str]:
    names = [path.partition(".")[0] for rule in rules for path in references(rule, "session")]
    if any(rule.cumulative or rule.after or rule.needs_approval or rule.comes_from for rule in rules):
        names.insert(0, "thread_id")
    turns = [turn for workflow in suite.workflows.values() for turn in workflow.turns]
    if any(map(reads_input, rules)) and any(turn.untrusted for turn in turns):
        names.append("user_input")
    if names:
        facts = ", ".join(f"{json.dumps(name)}: ..." for name in dict.fromkeys(names))
        yield f'agent.invoke(..., {{"configurable": {{{facts}}}}})'
    if reviewed := dict.fromkeys(tool for rule in rules if rule.needs_approval for tool in rule.tools):
        yield f"# The guard pauses for a person to approve {', '.join(reviewed)}."
        yield "# Give the graph a checkpointer, and remove any approval step of your own."
