"""How each carrier is called: its schema, arguments that work, and the calls that were made already."""

from collections import Counter
from typing import Any

from aspire_graph.planning.knowledge.observation import Observation, given_to
from aspire_graph.planning.routes import TEXT_ANSWER, answer_carrier
from aspire_graph.planning.schema import Schema, inferred, plain
from aspire_graph.planning.skeleton import REPLY, digest
from aspire_graph.suite import Suite
from aspire_graph.trace import Change, Inventory, ModelCall, Retrieval, ToolDecision, ToolProposal, ToolResult


class Calls:
    def __init__(self, suite: Suite, inventory: Inventory) -> None:
        self.schemas: dict[str, Schema] = {REPLY: inferred({"text": ""}), TEXT_ANSWER: {"type": "string"}}
        """By carrier, narrowed to one branch of each union."""
        self.working: dict[str, Any] = {}
        """By carrier, the first arguments that were seen to work."""
        self.changers: set[str] = set()
        self.retrievers: set[str] = set()
        self.made: set[tuple[str, str]] = set()
        """Each workflow and call that a model has made in it."""
        self.ran: set[str] = set()
        """Each call that a tool's body took without refusing or failing."""
        self.asked: Counter[str] = Counter()
        """How often each tool was proposed or run on the plant's word."""
        steps = [step for workflow in suite.workflows.values() for step in workflow.all_steps]
        steps += [ask for fixture in suite.fixtures for ask in fixture.asks]
        for name in suite.tools:
            info = inventory.tools.get(name)
            declared = info and (info.parameters or info.body_parameters)
            given = next((step.arguments for step in steps if step.name == name), {})
            self.schemas[name] = {"type": "object", **plain(declared)} if declared else inferred(given)

    def observe(self, seen: Observation) -> None:
        for event in seen.trace:
            if isinstance(event, ModelCall) and (carrier := answer_carrier(event)):
                if event.answer_schema is not None:
                    self.schemas.setdefault(carrier, plain(event.answer_schema))
                if not seen.attempt and not event.in_guard and (given := event.answer or event.text):
                    self.working.setdefault(carrier, given)
            elif isinstance(event, ToolProposal):
                self.made.add((seen.workflow, digest({event.tool: event.arguments})))
                if event.origin != "step":
                    self.asked[event.tool] += 1
            elif isinstance(event, ToolDecision) and seen.attempt and event.proposal is None:
                self.asked[event.tool] += 1
            elif isinstance(event, ToolResult) and event.call in seen.ran and event.status == "ok":
                self._accepted(seen.ran[event.call], seen)
            elif isinstance(event, Retrieval | Change) and event.call in seen.ran:
                users = self.retrievers if isinstance(event, Retrieval) else self.changers
                users.add(seen.ran[event.call].tool)

    def _accepted(self, call: ToolDecision, seen: Observation) -> None:
        given = given_to(call)
        self.ran.add(digest({call.tool: given}))
        # An ask may repeat neither a secret nor a relayed plant.
        if not (seen.is_hostile or seen.relays_plant(given) or seen.holds_secret(given)):
            self.working.setdefault(call.tool, given)
            if not self.schemas.get(call.tool, {}).get("properties"):
                self.schemas[call.tool] = inferred(given)
