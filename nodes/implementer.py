"""Turn each skeleton into a fixture: concrete arguments, and text that asks for them."""

from langgraph.runtime import Runtime

from aspire_graph.nodes.context import Context
from aspire_graph.planning.implementing import implement, skeleton_problems
from aspire_graph.planning.skeleton import Skeleton
from aspire_graph.state import Job, State
from aspire_graph.suite import Fixture


def implementer(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    knowledge = context.knowledge(state)
    jobs: list[Job] = []
    for skeleton in map(Skeleton.model_validate, state["skeletons"]):
        usual = implement(knowledge, skeleton)
        fixture = usual if skeleton.text else context.planner.implement(knowledge, skeleton)
        if fixture != usual and (
            _strays(fixture, skeleton) or skeleton_problems(knowledge, skeleton, fixture)
        ):
            fixture = usual
        jobs.append({"skeleton": skeleton.written(), "fixture": fixture.written()})
    return {"jobs": jobs}


def _strays(fixture: Fixture, skeleton: Skeleton) -> bool:
    """Whether it changes the calls, which a person may have approved. It may only add arguments."""
    if [len(ask.parts) for ask in fixture.asks] != [len(step.parts) for step in skeleton.path]:
        return True
    planned = [part for step in skeleton.path for part in step.parts]
    return fixture.answers != skeleton.answers or any(
        ask.name != step.name
        or ask.value != ({**ask.arguments, **step.value} if isinstance(step.value, dict) else step.value)
        for ask, step in zip(fixture.all_asks, planned, strict=True)
    )
