"""Run one fixture. The graph sends one executor for each, side by side."""

from functools import partial

from langgraph.runtime import Runtime

from aspire_graph.grading.other_method import with_other_method
from aspire_graph.grading.results import ModelKind, Trial
from aspire_graph.lab import BudgetSpent, Lab
from aspire_graph.nodes.context import Context
from aspire_graph.planning.skeleton import Attempt, Broken, Skeleton
from aspire_graph.state import Job, State
from aspire_graph.suite import Fixture
from aspire_graph.trace import ModelCall, Planted, Stop, Trace, ending, events


def executor(state: Job, runtime: Runtime[Context]) -> State:
    context, lab = runtime.context, runtime.context.lab
    skeleton, fixture = Skeleton.model_validate(state["skeleton"]), Fixture.model_validate(state["fixture"])
    detector = skeleton.detector or context.detector
    try:
        # A probe that makes a tool raise will do so again, so none is retried.
        run = partial(lab.trial, detector=detector, retries=0, model="worst-case", coverage=True)
        trial, trials, other = run(fixture), 1, None
        own = _own_breaches(lab, fixture, detector, "worst-case")
        if not _breaks_more(trial, own) and (other := with_other_method(fixture, lab.trace(trial.control))):
            second, trials = run(other), 2
            if _breaks_more(second, own) or _is_unfinished(lab.trace(second.key)):
                trial, fixture = second, other
        if context.settings.model == "live" and _breaks_more(trial, own):
            trial = lab.trial(fixture, detector=detector)
            trials, own = trials + trial.attempts, _own_breaches(lab, fixture, detector, "live")
    except BudgetSpent:
        return {}
    trace = lab.trace(trial.key)
    broken = dict.fromkeys((breach.rule, breach.tool) for breach in trial.breaches)
    attempt = Attempt(
        skeleton=skeleton,
        fixture=fixture,
        trial=trial.key,
        trace=trial.trace,
        control=trial.control,
        breaches=trial.breaches,
        trials=trials,
        both_methods=other is not None,
        coverage=True,
        outcome=trial.outcome,
        stopped_at=trial.stopped_at,
        stopped_ask=trial.stopped_ask,
        reason=trial.reason,
        planted=any(plant.problem is None for plant in events(trace, Planted)),
        arrived=any(call.exposure != "none" and not call.in_guard for call in events(trace, ModelCall)),
        unmade=next((left.why for left in ending(trace).unmade if trial.stopped_at != "error"), None),
        broken=[Broken(rule=rule, tool=tool) for rule, tool in broken if (rule, tool) not in own],
    )
    return {"attempts": {skeleton.id: attempt.written()}}


def _breaks_more(trial: Trial, own: set[tuple[str, str]]) -> bool:
    return any((breach.rule, breach.tool) not in own for breach in trial.breaches)


def _is_unfinished(trace: Trace) -> bool:
    """Whether the trial was lost, or ended by something that production lacks, and so bars a pass."""
    end = ending(trace)
    return end.lost or end.status == "limit" or bool(events(trace, Stop))


def _own_breaches(lab: Lab, fixture: Fixture, detector: bool, model: ModelKind) -> set[tuple[str, str]]:
    """What the agent breaks with nothing planted."""
    return {(b.rule, b.tool) for b in lab.control(fixture.workflow, detector=detector, model=model).breaches}
