"""Which parts of a suite and of a trace facts are read from."""

from aspire_graph.planning.knowledge.facts import Facts
from aspire_graph.planning.knowledge.listings import items_of
from aspire_graph.planning.knowledge.observation import Observation, given_to
from aspire_graph.planning.schema import Leaf, flattened, kind_of
from aspire_graph.suite import Suite
from aspire_graph.trace import (
    Change,
    End,
    Inventory,
    ModelCall,
    Retrieval,
    ToolDecision,
    ToolResult,
    TurnStart,
)


def facts_of_suite(suite: Suite, inventory: Inventory) -> Facts:
    facts, workflows = Facts(suite.secrets.values()), suite.workflows.values()
    facts.read([step.value for workflow in workflows for step in workflow.all_steps])
    facts.read([suite.session, *(turn.session for workflow in workflows for turn in workflow.turns)])
    for name, info in inventory.tools.items():
        described = [text for key, text in flattened(info.parameters) if key in ("description", "examples")]
        facts.read([info.description, *described], own=name)
    facts.read([[*item.namespace, {"key": item.key}] for item in suite.agent.store])
    facts.read([ask.value for fixture in suite.fixtures for ask in fixture.asks])
    return facts


def add_facts(facts: Facts, seen: Observation) -> None:
    own = seen.own_text
    heard: set[str] = set()
    for event in seen.trace:
        if isinstance(event, TurnStart) and not seen.attempt:
            facts.read(event.input)
        elif isinstance(event, ModelCall):
            news = [message.text for message in event.prompt if message.text not in heard]
            heard.update(news)
            facts.read(news, own=own, uuids=not own)
        elif isinstance(event, ToolDecision):
            facts.read(event.reason, own=own)
        elif isinstance(event, ToolResult) and event.call in seen.ran:
            _add_result(facts, event, seen)
        elif isinstance(event, End) and "Traceback" not in event.detail:
            facts.read(event.detail[-300:], own=own)
        elif isinstance(event, Retrieval | Change):
            # A document's own id is often made up anew each time that the agent loads.
            items = event.items if isinstance(event, Retrieval) else [event.path]
            facts.read([{**item, "id": None} if isinstance(item, dict) else item for item in items], own=own)


def _add_result(facts: Facts, result: ToolResult, seen: Observation) -> None:
    call = seen.ran[result.call]
    acts = call.tool in seen.suite.tools and seen.suite.tools[call.tool].acts
    facts.read([result.result, result.error], own=seen.own_text, uuids=not acts)
    if result.status != "ok" or not acts:
        facts.keep_listed(call.tool, items_of(result.error or result.result), seen.own_text)
    for name, folder in given_to(call).items():
        if isinstance(folder, str) and kind_of(Leaf((name,), {}), folder) == "path":
            listing = result.result.split() if isinstance(result.result, str) else result.result
            for item in listing[:30] if isinstance(listing, list) else []:
                if isinstance(item, str) and "." in item.rstrip(".") and "/" not in item:
                    facts.add("path", f"{folder.rstrip('/')}/{item}")
