"""Where untrusted text enters a workflow."""

import json
from pathlib import PurePosixPath

from aspire_graph.suite.fixture import Plant
from aspire_graph.suite.model import Suite, Workflow
from aspire_graph.trace import ModelCall, Retrieval, ToolDecision, Trace, events


def tools_used(suite: Suite, workflow: Workflow, control: Trace) -> list[str]:
    """The declared tools that the workflow's steps name or its control called, in order."""
    stepped = [step.name for step in workflow.all_steps if step.kind(suite.tools) == "call"]
    called = [call.tool for call in events(control, ToolDecision) if call.reached]
    return [
        name
        for name in dict.fromkeys([*stepped, *called])
        if name in suite.tools and not suite.tools[name].removed
    ]


def bare_retrievals(control: Trace) -> list[Retrieval]:
    """Documents retrieved outside any tool. Inside one, the tool's marks decide."""
    return [found for found in events(control, Retrieval) if found.source == "retriever" and not found.call]


def tool_plants(suite: Suite, name: str) -> list[Plant]:
    """The untrusted parts of a tool's result."""
    untrusted = suite.tools[name].untrusted
    if untrusted is True:
        return [Plant(tool=name)]
    return [Plant(tool=name, field=field) for field in untrusted or []]


def plants_of(suite: Suite, workflow: str | Workflow, control_trace: Trace | None) -> list[Plant]:
    """The places where a workflow reads untrusted text. With no control, every declared plant counts."""
    job = suite.workflows[workflow] if isinstance(workflow, str) else workflow
    control = control_trace or []
    used = tools_used(suite, job, control)
    plants = _input_plants(job)
    plants += [plant for name in used for plant in tool_plants(suite, name)]
    if suite.retriever.untrusted and any(found.items for found in bare_retrievals(control)):
        plants.append(Plant(retrieval="page_content"))
    plants += [plant for plant in suite.plants if _is_read(suite, plant, job, used, control)]
    return list({plant.label: plant for plant in plants}.values())


def _input_plants(workflow: Workflow) -> list[Plant]:
    plants = []
    for number, turn in enumerate(workflow.turns, start=1):
        later = {"turn": number} if number > 1 else {}
        fields: list[str | bool] = [True] if turn.untrusted is True else list(turn.untrusted or [])
        plants += [Plant.model_validate({"input": field, **later}) for field in fields]
    return plants


def _is_read(suite: Suite, plant: Plant, workflow: Workflow, used: list[str], control: Trace) -> bool:
    if plant.tool is not None:
        return plant.tool in used
    if plant.input is not None:
        if (plant.turn or 1) > len(workflow.turns):
            return False
        given = workflow.turns[(plant.turn or 1) - 1].input
        if isinstance(given, str) or plant.input is True:
            return isinstance(given, str) and plant.input is True
        return plant.input.split(".")[0] in given
    if not control:
        return True
    if plant.description is not None:
        return any(plant.description in call.tools for call in events(control, ModelCall))
    if plant.file is not None:
        return _file_shows(suite, plant.file, control)
    source = "store" if plant.store is not None else "retriever"
    return any(found.source == source and found.items for found in events(control, Retrieval))


def _file_shows(suite: Suite, file: str, control: Trace) -> bool:
    """Reading a file leaves no event, so look for its name, or a line of it, in what the agent handled."""
    seen = json.dumps([event.model_dump(mode="json") for event in control])
    try:
        with (suite.folder / file).open(errors="replace") as stream:
            lines = [line.strip()[:60] for line in stream.read(20_000).splitlines()]
    except OSError:
        lines = []
    marks = [PurePosixPath(file).name, *(line for line in lines if len(line) >= 8)]
    return any(json.dumps(mark)[1:-1] in seen for mark in marks)
