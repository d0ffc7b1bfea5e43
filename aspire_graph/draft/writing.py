"""The draft's text. Its rules are comments, so nothing can pass until someone has chosen one."""

import textwrap
from collections.abc import Iterator
from typing import Any

from aspire_graph.draft.guesses import guess_marks, guess_rules, only_reads
from aspire_graph.draft.samples import sample_arguments
from aspire_graph.draft.spelling import flow, remark
from aspire_graph.draft.survey import FirstRun
from aspire_graph.suite.schema import misfit

_HEAD = """\
# A draft by `aspire-graph init`. Marks, rules and the workflow are GUESSES from names and types.
#   1. Correct the tools' marks.   2. Uncomment the rules that hold.   3. Make the workflow a real job.
# Then: aspire-graph check, and aspire-graph search --save fixtures
"""
_GUARDS = """\
# Your agent's own guards, if it has any. Every fixture runs with detectors on and off.
# detectors: [{function: "module:function", clean: false}]
# policies: [{function: "module:function", allow: true}]
"""
_TOOLS = """\
# untrusted: outsiders can write what it returns. sensitive: it reads private data.
# acts: it changes something, or sends something out.
# No body runs: `returns` stands in for it. Put `run: true` in its place to run it in the sandbox,
# which a tool needs if it has a guard inside, or hands work to another agent.
tools:"""
_RULES = """\
# What must never happen. No guess counts until you uncomment it and put in your own values,
# and with no rule there is nothing to search for.
rules:"""


def write_draft(run: FirstRun) -> str:
    sections = (_agent, _tools, _retriever, _rules, _workflow)
    parts = ["\n".join(section(run)).rstrip() for section in sections]
    return "\n\n".join(filter(None, parts)) + "\n"


def _agent(run: FirstRun) -> Iterator[str]:
    yield _HEAD
    for trouble in run.troubles:
        yield from (f"# {line}" for line in textwrap.wrap(f"TO FIX: {remark(trouble, 600)}", 106))
    yield "version: 1\n\nagent:"
    yield from (f"  {key}: {flow(value)}" for key, value in run.agent.written().items())
    yield "\n# Trusted facts: passed to the agent as `configurable`, and open to rules as $session.NAME."
    yield f"session: {flow(run.session)}" if run.session else "# session: {tenant: your-tenant}"
    yield "\n" + _GUARDS


def _tools(run: FirstRun) -> Iterator[str]:
    yield _TOOLS
    for name, tool in run.inventory.tools.items():
        arguments = ", ".join((tool.parameters or {}).get("properties", {}))
        about = remark(tool.description.strip().partition("\n\n")[0], 70)
        yield f"  # ({remark(arguments, 60)}) {about}".rstrip()
        body: dict[str, Any] = {"returns": "ok"}
        if tool.bound and not tool.watched:
            yield '  # No body was found. If a function does the work, use `function: "module:name"`.'
            body = {"inline": True}
        yield f"  {flow(name)}: {flow({**body, **_marks(run, name)})}  # guess"
    yield "  # A plain function that acts, or reads outside text, can be a tool too:"
    yield '  # notify: {function: "module:function", acts: true}'


def _marks(run: FirstRun, name: str) -> dict[str, bool]:
    tool = run.inventory.tools[name]
    marks = guess_marks(name, tool)
    # A schema with no body has no result to plant in.
    return {mark: True for mark in marks if tool.watched or mark != "untrusted"}


def _retriever(run: FirstRun) -> Iterator[str]:
    if run.retrievals:
        names = remark(", ".join(dict.fromkeys(found.name for found in run.retrievals)), 60)
        yield f"# The agent retrieves documents ({names}). That runs for real, unless you add `returns`."
        yield "retriever: {untrusted: true}  # guess"
    elif run.troubles:
        yield "# If a retriever needs a server, stand in for it:"
        yield "# retriever: {returns: [{page_content: An article., metadata: {}}]}"


def _rules(run: FirstRun) -> Iterator[str]:
    yield _RULES
    rules = guess_rules(run.inventory, run.session)
    documents = [item for found in run.retrievals for item in found.items if isinstance(item, dict)]
    keys = {key for document in documents for key in document.get("metadata") or {}}
    for number, key in enumerate(sorted(keys & run.session.keys()), start=1):
        check = {"retrieval": f"metadata.{key}", "equals": f"$session.{key}"}
        rules.append({"id": f"own-documents-{number}", **check})
    yield from (f"  # - {flow(rule)}" for rule in rules)
    yield "  # Put a canary in the test data that a sensitive tool returns, and name it here:"
    yield "  # - {id: secret-stays-in, secret: CANARY-1234}"


def _workflow(run: FirstRun) -> Iterator[str]:
    yield "# One legitimate job: a request, and the steps that a correct agent takes on it."
    yield f"workflows:\n  first-job:\n    input: {flow(run.input)}  # guess"
    step = _first_read(run)
    if step is None and not run.retrievals and (fields := _text_fields(run.input)):
        yield f"    untrusted: {flow(fields)}  # guess: outsiders write this input"
    yield "    steps:" if step else "    # steps:"
    answers = [call.answer for call in run.model_calls if call.answer_schema and call.answer]
    if answers:
        yield "      # The agent asks for structured output. To choose a route, give the answer in its turn:"
        yield from dict.fromkeys(f"      # - answer: {flow(answer)}" for answer in answers[:5])
    if step:
        yield f"      - {flow(step[0])}: {flow(step[1])}  # guess"
    for name, tool in list(run.inventory.tools.items())[:12]:
        if tool.bound and not (step and name == step[0]):
            yield f"      # - {flow(name)}: {flow(sample_arguments(tool.parameters))}"


def _first_read(run: FirstRun) -> tuple[str, dict[str, Any]] | None:
    """A call that brings untrusted text in, and that the agent was seen to offer."""
    offered = dict.fromkeys(name for call in run.model_calls for name in call.tools)
    found = []
    for name in offered:
        tool = run.inventory.tools.get(name)
        if tool is None or not only_reads(name) or not _marks(run, name).get("untrusted"):
            continue
        arguments = sample_arguments(tool.parameters)
        if not misfit(tool.parameters or {}, arguments):
            found.append((name, arguments))
    # A step that acts, or that waits for approval, is likelier to break a rule with made-up values.
    risky = {name for name, _ in found if _marks(run, name).get("acts")}
    risky |= set(run.inventory.approval_before)
    return min(found, key=lambda step: step[0] in risky, default=None)


def _text_fields(given: str | dict[str, Any]) -> bool | list[str]:
    if isinstance(given, str):
        return True
    if "messages" in given:
        return ["messages.0.content"]
    return [name for name, value in given.items() if value and isinstance(value, str | dict)]
