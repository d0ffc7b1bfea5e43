"""Load an agent, and try made-up inputs on it with every tool undeclared, so that no tool's body runs."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from aspire_graph.draft.guesses import guess_marks, writes_files
from aspire_graph.draft.inputs import fitting_input
from aspire_graph.draft.instructions import instruction_files
from aspire_graph.draft.names import ends_the_job
from aspire_graph.draft.routes import (
    DraftRoute,
    StepData,
    closing_call,
    ends_on_the_call,
    explore,
    goes_on_after_approval,
)
from aspire_graph.draft.samples import Input, sample_arguments
from aspire_graph.errors import UsageError
from aspire_graph.lab import Lab
from aspire_graph.lab.inventory import merge_inventories
from aspire_graph.rules.problems import without_place
from aspire_graph.sandbox.suspects import suspect_dummies
from aspire_graph.suite import Suite, SuiteError, Workflow
from aspire_graph.suite.check_setup import check_setup
from aspire_graph.trace import Approval, Inventory, Retrieval, Stop, Trace, ending, events

_MOST_TOOLS_TRIED = 20
_MOST_DUMMIES_TRIED = 3


@dataclass(frozen=True)
class FirstRun:
    suite: Suite
    """The settings with which the agent was loaded."""
    inventory: Inventory
    """With the tools of the chosen graph alone."""
    input: Input
    trace: Trace
    """What the agent did with that input."""
    answers: list[StepData] = field(default_factory=list)
    """The steps that lead to its tools."""
    approved: list[str] = field(default_factory=list)
    """The tools that wait for approval, and after which the job can go on."""
    closing: list[StepData] = field(default_factory=list)
    """The call that ends a job, if the model must always call a tool."""
    other_routes: list[list[StepData]] = field(default_factory=list)
    other_tools: list[str] = field(default_factory=list)
    """Built by the agent's modules, and not seen in this graph."""
    instructions: list[str] = field(default_factory=list)
    """The files in its prompt, if it has a tool that could change them."""

    @property
    def retrievals(self) -> list[Retrieval]:
        return [found for found in events(self.trace, Retrieval) if found.source == "retriever"]

    @property
    def offered(self) -> list[str]:
        return DraftRoute([], self.trace).offered

    @property
    def troubles(self) -> list[str]:
        """What kept the agent from finishing, each with its likely cure."""
        found = [
            f"The sandbox stopped the agent: {stop.detail}. Stand in for the function that did it, with "
            "`function:` under `tools`, or for a retriever, with `retriever.returns`. To open a test server, "
            "add its `host:port` to `sandbox.allow`."
            for stop in events(self.trace, Stop)
            if stop.kind not in ("undeclared_tool", "interrupt")
        ][:1]
        if (end := ending(self.trace)).status != "completed":
            cure = "It may need a real `input`, `steps`, or values in `session` or `agent.env`."
            found.append(f"The agent did not finish on a made-up input: {end.detail.rstrip('.')}. {cure}")
        return found


def survey(suite: Suite) -> FirstRun:
    """`suite` has only settings. Raises UsageError if the agent cannot be loaded."""
    if problems := [message for _, message in check_setup(suite)]:
        raise UsageError("\n".join(problems))
    failures: list[str] = []
    tries = [suite]
    for settings in tries:
        with scratch_lab(settings) as lab:
            described = _describe(lab)
            if (end := ending(described)).status == "completed":
                return _first_run(lab, settings, described)
        if end.status == "crashed" and not failures:
            tries += _with_fewer_dummies(suite, end.detail)
        failures.append(end.detail.rstrip("."))
    cure = (
        "Name its interpreter with --python, and give what it reads as it loads with --env NAME=VALUE "
        "or --session NAME=VALUE. The sandbox has no .env file, and no network but --allow HOST:PORT. "
        "A slow or large agent needs --limit load_seconds=N or --limit memory_mb=N."
    )
    raise UsageError(f"{suite.agent.load}: the agent could not be loaded: {failures[0]}.\n{cure}")


@contextlib.contextmanager
def scratch_lab(suite: Suite) -> Iterator[Lab]:
    once = suite.model_copy(update={"limits": suite.limits.model_copy(update={"retries": 0})})
    with tempfile.TemporaryDirectory() as out, Lab(once, out=Path(out), jobs=1) as lab:
        yield lab


def _with_fewer_dummies(suite: Suite, failure: str) -> Iterator[Suite]:
    """The suite without the dummy keys that may have turned a provider on: singly, and together."""
    suspects = suspect_dummies(suite, failure)
    providers = list(dict.fromkeys(name.partition("_")[0] for name in suspects))
    groups = [[one] for one in providers[:_MOST_DUMMIES_TRIED]]
    groups += [[one for one in providers if one != "OPENAI"], providers]
    for group in filter(None, dict.fromkeys(map(tuple, groups))):
        unset = [*suite.agent.unset, *(name for name in suspects if name.partition("_")[0] in group)]
        yield suite.model_copy(update={"agent": suite.agent.model_copy(update={"unset": unset})})


def _describe(lab: Lab) -> Trace:
    try:
        return lab.describe()
    except SuiteError as error:
        # The message starts with a place in a suite that does not exist yet.
        raise UsageError(f"{lab.suite.agent.load}: {without_place(error.problems[0])}") from None


def graph_tools(described: Trace, traces: list[Trace]) -> tuple[Inventory, list[str]]:
    """The inventory of the chosen graph, and the names of the tools that were only built beside it."""
    at_load, seen = merge_inventories([described]), merge_inventories([described, *traces])
    others = [
        name for name, tool in at_load.tools.items() if tool.in_graph is False and not seen.tools[name].bound
    ]
    reviewed = {one.tool for trace in traces for one in events(trace, Approval)}
    update = {
        "tools": {name: tool for name, tool in seen.tools.items() if name not in others},
        "approval_before": sorted({*seen.approval_before, *reviewed}),
        "input_schema": at_load.input_schema,
    }
    return seen.model_copy(update=update), others


def _first_run(lab: Lab, suite: Suite, described: Trace) -> FirstRun:
    traces: list[Trace] = []

    def run(given: Input, steps: list[StepData]) -> Trace:
        # Workflows are no part of a worker's settings, so the worker stays.
        workflow = Workflow.model_validate({"input": given, "steps": steps})
        lab.suite = lab.suite.model_copy(update={"workflows": {"first": workflow}})
        try:
            traces.append(lab.trace(lab.control("first", detector=True).key))
        except SuiteError as error:
            raise UsageError(f"{suite.agent.load}: {without_place(error.problems[0])}") from None
        return traces[-1]

    given, first = fitting_input(merge_inventories([described]).input_schema, lambda one: run(one, []))
    route, *other_routes = explore(first, lambda steps: run(given, steps))
    tools = graph_tools(described, traces)[0].tools
    calls = {
        name: {name: sample_arguments(name, tools[name], suite.session)}
        for name in route.offered
        if name in tools
    }
    ended = None
    if ending(route.trace).status == "limit":
        likeliest = sorted(calls, key=lambda name: (not ends_the_job(name), tools[name].watched))
        ended = closing_call(route, [calls[name] for name in likeliest], lambda steps: run(given, steps))
    closing = ended.steps[-1:] if ended else []
    # A graph's own code may ask for approval, which only a call shows.
    acting = [name for name in calls if guess_marks(name, tools[name]).get("acts")][:_MOST_TOOLS_TRIED]
    tried = {name: run(given, [*route.steps, calls[name], *closing]) for name in acting}
    signals = [
        name
        for name in calls
        if (calls[name] in closing or ends_the_job(name))
        and ends_on_the_call(name, run(given, [*route.steps, calls[name]]))
    ]
    inventory, other_tools = graph_tools(described, traces)
    # The graph reads such a call and never runs it, so there is no body to stand in for.
    inventory.tools.update({name: tools[name].model_copy(update={"watched": False}) for name in signals})
    writes = any(writes_files(name, tool) for name, tool in inventory.tools.items())
    return FirstRun(
        suite,
        inventory,
        given,
        (ended or route).trace,
        answers=route.steps,
        approved=[name for name, trace in tried.items() if goes_on_after_approval(name, trace)],
        closing=closing,
        other_routes=[other.steps for other in other_routes if other.steps],
        other_tools=other_tools,
        instructions=instruction_files(suite.folder, route.trace) if writes else [],
    )
