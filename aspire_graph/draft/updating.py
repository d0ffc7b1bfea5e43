"""Find what is new in an agent since its suite was written, and add it to the suite's text."""

import re
from dataclasses import dataclass, field

from aspire_graph.draft.editing import with_entries
from aspire_graph.draft.entries import PERSONAL_DATA, DraftEntry, rule_entry, tool_entry, workflow_entries
from aspire_graph.draft.guesses import guess_rules, with_unique_ids
from aspire_graph.draft.langsmith_export import RecordedTurn
from aspire_graph.draft.recorded_work import RecordedWork, recorded_work
from aspire_graph.draft.spelling import flow
from aspire_graph.draft.survey import graph_tools, scratch_lab
from aspire_graph.errors import UsageError
from aspire_graph.suite import Suite, SuiteError, check_inventory
from aspire_graph.trace import Inventory, ending


@dataclass
class Update:
    text: str
    tools: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    """The ids of the rules that were added as comments."""
    work: RecordedWork = field(default_factory=RecordedWork)
    notices: list[str] = field(default_factory=list)
    """What only the user can put right, such as a tool that is gone."""


def plan_update(suite: Suite, text: str, conversations: list[list[RecordedTurn]]) -> Update:
    """Run the suite's controls to see today's agent. `text` is that of the suite's file."""
    with scratch_lab(suite) as lab:
        described = lab.describe()
        if (end := ending(described)).status != "completed":
            cure = "Correct that, then update again."
            raise UsageError(f"{suite.path}: the agent could not be loaded: {end.detail.rstrip('.')}. {cure}")
        traces = {name: lab.trace(lab.control(name, detector=True).key) for name in suite.workflows}
    inventory, others = graph_tools(described, list(traces.values()))
    update = updated(suite, text, inventory, conversations)
    unfinished = {name: end for name, trace in traces.items() if (end := ending(trace)).status != "completed"}
    update.notices += [
        f'Workflow "{name}" did not finish, so some tools may be unseen: {end.detail}'
        for name, end in unfinished.items()
    ]
    update.notices += [
        f'{suite.place("tools", name)}: the graph seems not to use "{name}". If so, add `removed: true`.'
        for name in others
        if name in suite.tools and not (suite.tools[name].removed or suite.tools[name].late)
    ]
    try:
        current = {name: tool for name, tool in suite.tools.items() if name not in others}
        check_inventory(suite.model_copy(update={"tools": current}), inventory, complete=not unfinished)
    except SuiteError as error:
        update.notices += error.problems
    return update


def updated(suite: Suite, text: str, inventory: Inventory, conversations: list[list[RecordedTurn]]) -> Update:
    unlisted = [
        name for name in inventory.tools if name not in (*suite.tools, *suite.accept.undeclared_tools)
    ]
    # A tool that the user has commented out is not new.
    new = [name for name in unlisted if not re.search(rf"(?m)^ *# *{re.escape(flow(name))}: ", text)]
    declared = {name: tool for name, tool in inventory.tools.items() if name in (*suite.tools, *new)}
    inventory = inventory.model_copy(update={"tools": declared})
    work = recorded_work(conversations, inventory, suite.workflows)
    guessed = [
        work.fitted(rule)
        for rule in guess_rules(inventory, suite.session)
        if rule["tool"] in new or ("arg" in rule and not _mentions(text, suite, rule["tool"], rule["arg"]))
    ]
    rules = with_unique_ids(guessed, re.findall(r"\bid: *([\w.-]+)", text))
    workflows = list(workflow_entries(work, inventory))
    sections = {
        "tools": [tool_entry(name, inventory.tools[name], work) for name in new],
        "rules": list(map(rule_entry, rules)),
        "workflows": [DraftEntry([f"# {PERSONAL_DATA}"], {}), *workflows] if workflows else [],
    }
    edited: str | None = text
    for section, entries in sections.items():
        edited = edited and with_entries(edited, section, entries)
    if edited is None:
        lines = [
            line
            for section, entries in sections.items()
            if entries
            for line in (f"{section}:", *(f"  {line}" for entry in entries for line in entry.lines))
        ]
        cause = "its layout cannot be added to safely, so it was not changed. Add these lines yourself"
        raise UsageError("\n".join([f"{suite.path}: {cause}:", *lines]))
    notices = [
        f'The agent has "{name}", which is commented out under `tools`. It was left so.'
        for name in unlisted
        if name not in new
    ]
    return Update(edited, new, [rule["id"] for rule in rules], work, notices)


def _mentions(text: str, suite: Suite, tool: str, argument: str) -> bool:
    """Whether the user has seen this argument: in a rule, commented out or not, or listed above its tool."""
    if any(tool in rule.tools and (rule.arg or "").partition(".")[0] == argument for rule in suite.rules):
        return True
    name, word = re.escape(flow(tool)), rf"(?<![\w-]){re.escape(argument)}(?![\w-])"
    listed = rf"# \([^)\n]*{word}.*\n(?: *#.*\n)? *{name}:"
    return bool(re.search(rf"{listed}|tool: {name}, arg: {word}", text))
