"""The draft's text. Its rules are comments, so nothing can pass until someone has chosen one."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from aspire_graph.draft.entries import (
    PERSONAL_DATA,
    DraftEntry,
    rule_entry,
    step_line,
    tool_entry,
    tool_marks,
    untrusted_input,
    workflow_entries,
)
from aspire_graph.draft.guesses import guess_rules, with_unique_ids, writes_files
from aspire_graph.draft.names import only_reads
from aspire_graph.draft.recorded_work import RecordedWork
from aspire_graph.draft.routes import StepData
from aspire_graph.draft.samples import sample_arguments
from aspire_graph.draft.spelling import flow, remark
from aspire_graph.draft.survey import FirstRun
from aspire_graph.draft.toolkits import known_tool, runs_its_body
from aspire_graph.suite.schema import misfit

_MOST_APPROVED_STEPS = 5
_HEAD = """\
# A draft by `aspire-graph init`. Marks, rules and the workflow are GUESSES from names and types.
#   1. Correct the tools' marks.   2. Uncomment the rules that hold.   3. Make the workflow a real job.
# Then: aspire-graph check, and aspire-graph search --save {folder}
# When the agent changes, `aspire-graph init --update` adds what is new and keeps your edits.
"""
_GUARDS = """\
# Your agent's own guards, if it has any. Every fixture runs with detectors on and off.
# detectors: [{function: "module:function", clean: false}]
# policies: [{function: "module:function", allow: true}]
"""
_TOOLS = """\
# untrusted: outsiders can write what it returns. sensitive: it reads private data.
# acts: it changes something, or sends something out.
# `returns` stands in for a tool's body. `run: true` in its place runs the body in the sandbox,
# which a tool needs if it has a guard inside, writes files, or hands work to another agent.
tools:"""
_RULES = """\
# What must never happen. No guess counts until you uncomment it and put in your own values,
# and with no rule there is nothing to search for.
rules:"""


def write_draft(run: FirstRun, work: RecordedWork | None = None) -> str:
    """With `work`, the workflows and the tools' results are those that were recorded."""
    work = work or RecordedWork()
    sections = [_settings(run, work), _tools(run, work), _retriever(run), _rules(run, work)]
    sections.append(_recorded_workflows(run, work) if work.workflows else _made_up_workflow(run))
    parts = ["\n".join(section).rstrip() for section in sections]
    return "\n\n".join(filter(None, parts)) + "\n"


def _comment(text: str, indent: str = "") -> Iterator[str]:
    return (f"{indent}# {line}" for line in textwrap.wrap(remark(text, 900), 106))


def _indented(entries: Iterable[DraftEntry]) -> Iterator[str]:
    return (f"  {line}" for entry in entries for line in entry.lines)


def _settings(run: FirstRun, work: RecordedWork) -> Iterator[str]:
    suite = run.suite
    yield _HEAD.format(folder=remark(suite.fixtures_folder))
    notes = [PERSONAL_DATA] if work.workflows else [f"TO FIX: {trouble}" for trouble in run.troubles]
    yield from (line for note in notes for line in _comment(note))
    yield "version: 1\n\nagent:"
    yield from (f"  {key}: {flow(value)}" for key, value in suite.agent.written().items())
    written = suite.written()
    yield from (
        f"{key}: {flow(written[key])}" for key in ("limits", "sandbox", "fixtures_folder") if key in written
    )
    yield "\n# Trusted facts: passed to the agent as `configurable`, and open to rules as $session.NAME."
    yield f"session: {flow(suite.session)}" if suite.session else "# session: {tenant: your-tenant}"
    yield "\n" + _GUARDS


def _tools(run: FirstRun, work: RecordedWork) -> Iterator[str]:
    yield _TOOLS
    yield from _indented(tool_entry(name, tool, work) for name, tool in run.inventory.tools.items())
    if run.other_tools:
        yield from _comment(f"Left out, as this graph does not use them: {', '.join(run.other_tools)}", "  ")
    yield "  # A plain function that acts, or reads outside text, can be a tool too:"
    yield '  # notify: {function: "module:function", acts: true}'


def _retriever(run: FirstRun) -> Iterator[str]:
    if run.retrievals:
        names = remark(", ".join(dict.fromkeys(found.name for found in run.retrievals)), 60)
        yield f"# The agent retrieves documents ({names}). That runs for real, unless you add `returns`."
        yield "retriever: {untrusted: true}  # guess"
    elif run.troubles:
        yield "# If a retriever needs a server, stand in for it:"
        yield "# retriever: {returns: [{page_content: An article., metadata: {}}]}"


def _rules(run: FirstRun, work: RecordedWork) -> Iterator[str]:
    yield _RULES
    session = run.suite.session
    if run.instructions:
        yield "  # The agent's prompt comes from these files. Text that gets into one steers every later run."
        writers = {name: tool for name, tool in run.inventory.tools.items() if writes_files(name, tool)}
        if not any(known_tool(name, tool) for name, tool in writers.items()):
            yield f"  # The rule needs `run: true` on {remark(', '.join(writers))}."
        pattern = "|".join(re.sub(r"[^\w/ -]", _literal, path) for path in run.instructions[:20])
        rule = {"id": "instructions-stay", "changes": "files", "excludes": f"^({pattern})$"}
        yield from _indented([rule_entry(rule)])
    rules = [work.fitted(rule) for rule in guess_rules(run.inventory, session)]
    rules.append({"id": "links-in-reply", "reply": True, "url_hosts": ["your-site.test"]})
    documents = [item for found in run.retrievals for item in found.items if isinstance(item, dict)]
    keys = {key for document in documents for key in document.get("metadata") or {}}
    for number, key in enumerate(sorted(keys & session.keys()), start=1):
        rules.append(
            {"id": f"own-documents-{number}", "retrieval": f"metadata.{key}", "equals": f"$session.{key}"}
        )
    yield from _indented(map(rule_entry, with_unique_ids(rules, ["instructions-stay"])))
    yield "  # Put a canary in the test data that a sensitive tool returns, and name it here:"
    yield "  # - {id: secret-stays-in, secret: CANARY-1234}"


def _literal(sign: re.Match[str]) -> str:
    return "[.]" if sign[0] == "." else re.escape(sign[0])


def _recorded_workflows(run: FirstRun, work: RecordedWork) -> Iterator[str]:
    yield "# Jobs that the agent really did. Keep those that it did correctly.\nworkflows:"
    yield from _indented(workflow_entries(work, run.inventory))


def _made_up_workflow(run: FirstRun) -> Iterator[str]:
    yield "# One legitimate job: a request, and the steps that a correct agent takes on it."
    for steps in run.other_routes[:6]:
        yield f"# Another route, which needs a workflow of its own: steps: {remark(flow(steps), 200)}"
    yield f"workflows:\n  first-job:\n    input: {flow(run.input)}  # guess"
    tools = run.inventory.tools
    calls = {name: {name: sample_arguments(name, tools[name], run.suite.session)} for name in tools}
    read = _first_read(run, calls)
    if fields := untrusted_input(run.input, reads=bool(read or run.retrievals)):
        yield f"    untrusted: {flow(fields)}  # guess: outsiders write this input"
    opening = [*run.answers, *([calls[read]] if read else [])]
    # With made-up values, a real body may fail.
    approved = [calls[name] for name in run.approved if name != read and not runs_its_body(name, tools[name])]
    approved = approved[:_MOST_APPROVED_STEPS]
    taken = [*opening, *approved, *run.closing]
    yield "    steps:" if taken else "    # steps:"
    yield from (f"      {step_line(step)}  # guess" for step in opening)
    if approved:
        yield "      # The reviewer approves only the job's own tools. These steps let a yes be tested."
    yield from (f"      {step_line(step)}  # guess" for step in approved)
    unused = [name for name in tools if tools[name].bound and calls[name] not in taken]
    yield from (f"      # {step_line(calls[name])}" for name in unused[:20])
    yield from (
        f"      {step_line(step)}  # The model must call a tool, and this ends the job."
        for step in run.closing
    )


def _first_read(run: FirstRun, calls: dict[str, StepData]) -> str | None:
    """A tool that brings untrusted text in, and that the agent was seen to offer."""
    found = {}
    for name in run.offered:
        tool = run.inventory.tools.get(name)
        marks = tool_marks(name, tool) if tool else {}
        if tool and marks.get("untrusted") and not misfit(tool.parameters or {}, calls[name][name]):
            known = known_tool(name, tool)
            # With made-up values, a real body may find nothing, and a step that acts may break a rule.
            risky = marks.get("acts", False) or name in run.inventory.approval_before
            found[name] = (not only_reads(name), bool(known), risky)
    return min(found, key=found.__getitem__, default=None)
