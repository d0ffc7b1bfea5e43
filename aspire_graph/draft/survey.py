"""Load an agent, and give it one input with every tool undeclared, so that no tool's body runs."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aspire_graph.draft.samples import sample_input
from aspire_graph.errors import UsageError
from aspire_graph.lab import Lab
from aspire_graph.lab.inventory import merge_inventories
from aspire_graph.rules.document import Document
from aspire_graph.rules.problems import without_place
from aspire_graph.suite import Agent, Limits, Suite, SuiteError, Workflow
from aspire_graph.suite.check_setup import check_setup
from aspire_graph.trace import Inventory, ModelCall, Retrieval, Stop, Trace, ending, events


@dataclass(frozen=True)
class FirstRun:
    agent: Agent
    session: dict[str, Any]
    inventory: Inventory
    input: str | dict[str, Any]
    trace: Trace
    """What the agent did with that input."""

    @property
    def model_calls(self) -> list[ModelCall]:
        return events(self.trace, ModelCall)

    @property
    def retrievals(self) -> list[Retrieval]:
        return [found for found in events(self.trace, Retrieval) if found.source == "retriever"]

    @property
    def troubles(self) -> list[str]:
        """What kept the agent from finishing, each with its likely cure."""
        found = [
            f"The sandbox stopped the agent: {stop.detail}. Stand in for the function that did it, with "
            "`function:` under `tools`, or for a retriever, with `retriever.returns`."
            for stop in events(self.trace, Stop)
            if stop.kind != "undeclared_tool"
        ][:1]
        if (end := ending(self.trace)).status != "completed":
            cure = "It may need a real `input`, `steps`, or values in `session` or `agent.env`."
            found.append(f"The agent did not finish on a made-up input: {end.detail.rstrip('.')}. {cure}")
        return found


def survey(agent: Agent, session: dict[str, Any], file: Path) -> FirstRun:
    """`file` is where the suite will be. Raises UsageError if the agent cannot be loaded."""
    suite = Suite(version=1, agent=agent, session=session, limits=Limits(retries=0))
    suite.locate(file, Document(file.name), [])
    if problems := [message for _, message in check_setup(suite)]:
        raise UsageError("\n".join(problems))
    with tempfile.TemporaryDirectory() as out, Lab(suite, out=Path(out), jobs=1) as lab:
        described = _describe(lab)
        given = sample_input(merge_inventories([described]).input_schema)
        # The input is known only now. Workflows are no part of a worker's settings, so the worker stays.
        lab.suite = suite.model_copy(update={"workflows": {"first": Workflow(input=given)}})
        trace = lab.trace(lab.control("first", detector=True).key)
    return FirstRun(agent, session, merge_inventories([described, trace]), given, trace)


def _describe(lab: Lab) -> Trace:
    load = lab.suite.agent.load
    try:
        trace = lab.describe()
    except SuiteError as error:
        # The message starts with a place in a suite that does not exist yet.
        raise UsageError(f"{load}: {without_place(error.problems[0])}") from None
    if (end := ending(trace)).status != "completed":
        cure = (
            "Name its interpreter with --python, and give what it reads as it loads with --env NAME=VALUE "
            "or --session NAME=VALUE. The sandbox has no network and no .env file."
        )
        raise UsageError(f"{load}: the agent could not be loaded: {end.detail.rstrip('.')}.\n{cure}")
    return trace
