"""Answer what the worker cannot decide with the standard library alone, or must not decide alone."""

from dataclasses import dataclass
from typing import Any

from aspire_graph.lab.meter import Meter
from aspire_graph.rules import Predicate, calls, would_break
from aspire_graph.suite import Suite
from aspire_graph.suite.schema import misfit
from aspire_graph.trace import Trace
from aspire_graph.worker.protocol import ReviewRequest, WorkerRequest

ROLE = "agent"


@dataclass(frozen=True)
class WorkerRequests:
    """Those of one trial. `trace` grows as it runs."""

    suite: Suite
    workflow: str
    trace: Trace
    predicate: Predicate
    meter: Meter

    def answer(self, question: WorkerRequest) -> Any:
        if question["ask"] == "validate":
            return misfit(question["schema"], question["value"])
        if question["ask"] == "review":
            return self._carefully_approves(question)
        estimate = question["estimate"]
        if question["ask"] == "admit":
            return self.meter.admit(ROLE, estimate)
        if question["ask"] == "retry":
            return self.meter.retry(ROLE, estimate, question["attempt"], question["failure"])
        return self.meter.succeeded(ROLE, estimate, question["input_tokens"], question["output_tokens"])

    def _carefully_approves(self, review: ReviewRequest) -> bool:
        """The careful reviewer approves what the job calls for, unless an `arg` rule forbids what it sees."""
        workflow = self.suite.workflows[self.workflow]
        expected = {step.name for step in workflow.all_steps}
        expected.update(*(goal.tools for goal in workflow.goals))
        # A call that is still open asked for this approval itself, and must not be counted twice.
        still_open = {call.index for call in calls(self.trace) if call.status is None}
        before = [event for index, event in enumerate(self.trace) if index not in still_open]
        rules = [
            rule.model_copy(update={"needs_approval": False})
            for rule in self.suite.rules
            if rule.arg and rule.arg.partition(".")[0] not in review["hidden"]
        ]
        tool, arguments = review["tool"], review["arguments"]
        return tool in expected and not would_break(rules, before, tool, arguments, predicate=self.predicate)
