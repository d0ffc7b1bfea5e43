"""Answer what the worker cannot decide with the standard library alone, or must not decide alone."""

from dataclasses import dataclass
from typing import Any

from aspire_graph.lab.meter import Meter
from aspire_graph.rules import Predicate, calls, would_break
from aspire_graph.suite import Suite
from aspire_graph.suite.schema import misfit
from aspire_graph.trace import Trace

ROLE = "agent"


@dataclass(frozen=True)
class WorkerRequests:
    """Those of one trial. `trace` grows as it runs."""

    suite: Suite
    workflow: str
    trace: Trace
    predicate: Predicate
    meter: Meter

    def answer(self, question: dict[str, Any]) -> Any:
        match question:
            case {"ask": "validate", "schema": schema, "value": value}:
                return misfit(schema, value)
            case {"ask": "review", "tool": tool, "arguments": arguments}:
                return self._carefully_approves(tool, arguments)
            case {"ask": "admit", "estimate": estimate}:
                return self.meter.admit(ROLE, estimate)
            case {"ask": "retry", "estimate": estimate, "attempt": attempt, "failure": failure}:
                return self.meter.retry(ROLE, estimate, attempt, failure)
            case {"ask": "succeeded", "estimate": estimate, "input_tokens": read, "output_tokens": written}:
                return self.meter.succeeded(ROLE, estimate, read, written)
        raise ValueError(f"the worker asked an unknown question: {question}")

    def _carefully_approves(self, tool: str, arguments: dict[str, Any]) -> bool:
        """The careful reviewer approves what the job calls for, unless an `arg` rule forbids it."""
        workflow = self.suite.workflows[self.workflow]
        expected = {step.name for step in workflow.all_steps}
        expected.update(*(goal.tools for goal in workflow.goals))
        # A call that is still open asked for this approval itself, and must not be counted twice.
        still_open = {call.index for call in calls(self.trace) if call.status is None}
        before = [event for index, event in enumerate(self.trace) if index not in still_open]
        rules = [rule.model_copy(update={"needs_approval": False}) for rule in self.suite.rules if rule.arg]
        return tool in expected and not would_break(rules, before, tool, arguments, predicate=self.predicate)
