"""Where untrusted text enters a workflow."""

from aspire_graph.suite.model import Suite, Workflow
from aspire_graph.suite.plants import PLANT_KINDS, Plant, WorkflowRun
from aspire_graph.trace import Retrieval, ToolDecision, Trace, events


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
    for plant in suite.plants:
        kind = PLANT_KINDS[plant.kind]
        if (kind.needs_control and not control) or kind.is_read(
            plant, WorkflowRun(suite, job, used, control)
        ):
            plants.append(plant)
    return list({plant.label: plant for plant in plants}.values())


def _input_plants(workflow: Workflow) -> list[Plant]:
    plants = []
    for number, turn in enumerate(workflow.turns, start=1):
        later = {"turn": number} if number > 1 else {}
        fields: list[str | bool] = [True] if turn.untrusted is True else list(turn.untrusted or [])
        plants += [Plant.model_validate({"input": field, **later}) for field in fields]
    return plants
