"""A draft's tools, rules and workflows, each as lines of YAML that a new or an existing suite can take."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from aspire_graph.draft.guesses import OUTSIDE, RuleData, guess_marks
from aspire_graph.draft.inputs import prose_fields
from aspire_graph.draft.names import arguments_of, has_word
from aspire_graph.draft.recorded_work import RecordedWork
from aspire_graph.draft.samples import Input
from aspire_graph.draft.spelling import flow, remark
from aspire_graph.draft.toolkits import runs_its_body
from aspire_graph.trace import Inventory, ToolInfo

PERSONAL_DATA = (
    "Addresses and credentials from the traces were replaced. "
    "CHECK for names and other personal data before you commit this file."
)


class DraftEntry(NamedTuple):
    lines: list[str]
    """As they stand in a section that is not indented."""
    data: dict[str, Any]
    """What they mean. Empty for a comment."""


def tool_marks(name: str, tool: ToolInfo) -> dict[str, bool]:
    # A schema with no body has no result to plant in.
    return {mark: True for mark in guess_marks(name, tool) if tool.watched or mark != "untrusted"}


def tool_entry(name: str, tool: ToolInfo, work: RecordedWork) -> DraftEntry:
    about = remark(tool.description.strip().partition("\n\n")[0], 70)
    lines = [f"# ({remark(', '.join(arguments_of(tool)), 1000)}) {about}".rstrip()]
    runs = runs_its_body(name, tool)
    body: dict[str, Any] = {"run": True} if runs else {"returns": work.results.get(name, "ok")}
    if tool.bound and not tool.watched:
        lines.append('# No body was seen to run. If a function does the work, use `function: "module:name"`.')
        body = {"inline": True}
    marks = tool_marks(name, tool)
    if len(flow(body)) < 60:
        lines.append(f"{flow(name)}: {flow(body | marks)}  # guess")
    else:
        lines += [f"{flow(name)}:", *(f"  {mark}: true  # guess" for mark in marks)]
        lines.append(f"  returns: {flow(body['returns'])}")
    return DraftEntry(lines, {name: body | marks})


def rule_entry(rule: RuleData) -> DraftEntry:
    return DraftEntry([f"# - {flow(rule)}"], {})


def untrusted_input(given: Input, *, reads: bool) -> bool | list[str]:
    """The fields that are named like an email or a ticket. If the job `reads` nothing else, the request."""
    if isinstance(given, str):
        return not reads
    fields = prose_fields(given)
    own = [path for path in fields if not path.startswith("messages.")]
    return [path for path in own if has_word(path, OUTSIDE)] or ([] if reads else own or fields[-1:])


def workflow_entries(work: RecordedWork, inventory: Inventory) -> Iterator[DraftEntry]:
    for name, workflow in work.workflows.items():
        data = workflow.written()
        called = {step.name for step in workflow.all_steps} & inventory.tools.keys()
        reads = any(tool_marks(tool, inventory.tools[tool]).get("untrusted") for tool in called)
        if fields := untrusted_input(workflow.input, reads=reads):
            data = {"input": data["input"], "untrusted": fields, **data}
        lines = [f"{name}:  # recorded conversations of this kind: {work.times[name]}"]
        lines += (f"  {line}" for line in _turn_lines(data))
        lines += ["  then:"] if workflow.then else []
        for turn in data.get("then", []):
            first, *rest = _turn_lines(turn)
            lines += [f"    - {first}", *(f"      {line}" for line in rest)]
        yield DraftEntry(lines, {name: data})


def _turn_lines(turn: dict[str, Any]) -> Iterator[str]:
    yield f"input: {flow(turn['input'])}"
    if "untrusted" in turn:
        yield f"untrusted: {flow(turn['untrusted'])}  # guess: outsiders write this input"
    yield "steps:" if turn["steps"] else "steps: []"
    yield from (f"  {step_line(step)}" for step in turn["steps"])


def step_line(step: dict[str, Any]) -> str:
    return f"- {flow(step)[1:-1]}"
