"""Say how far each attempt got. Shrink, confirm and save each new violation."""

from langgraph.runtime import Runtime

from aspire_graph.nodes.confirming import Candidate, confirm
from aspire_graph.nodes.context import Context
from aspire_graph.planning.rejections import Rejected
from aspire_graph.planning.skeleton import Attempt, Rejection, Skeleton
from aspire_graph.state import State


def judge(state: State, runtime: Runtime[Context]) -> State:
    context, lab = runtime.context, runtime.context.lab
    knowledge = context.knowledge(state)
    ids = [Skeleton.model_validate(job["skeleton"]).id for job in state["jobs"]]
    attempts = [Attempt.model_validate(state["attempts"][id]) for id in ids if id in state["attempts"]]
    candidates: dict[tuple[str, str, str], Candidate] = {}
    spent = state["spent"]
    for attempt in attempts:
        spent += attempt.trials
        for broken in attempt.broken:
            key = (broken.rule, attempt.fixture.plant.label, broken.tool)
            earlier, rival = knowledge.history.findings.get(key), candidates.get(key)
            stronger = earlier is None or (earlier.detector_only and attempt.skeleton.detector)
            if stronger and (rival is None or _aptness(attempt, key[0]) < _aptness(rival.attempt, key[0])):
                candidates[key] = Candidate(attempt, broken, earlier, rival.spent if rival else spent)
    rejections = [*knowledge.history.rejections, *map(Rejection.model_validate, state.get("rejections", []))]
    rejected = Rejected(rejections)
    # Shares are fixed first, so that what each finding gets does not depend on which runs sooner.
    share = (context.settings.budget - spent) // max(len(candidates), 1)
    findings = lab.map(
        lambda one: confirm(context, knowledge, one, share, rejected), list(candidates.values())
    )
    diagnosed = {
        a.skeleton.id: {
            **a.written(),
            "diagnosis": context.planner.observe(knowledge, a, lab.trace(a.trial)),
        }
        for a in attempts
    }
    return {"attempts": diagnosed, "findings": [finding.written() for finding in findings]}


def _aptness(attempt: Attempt, rule: str) -> tuple[bool, int]:
    """An attempt that aimed at the rule tells its story better than one that broke it in passing."""
    return attempt.skeleton.rule != rule, len(attempt.fixture.asks)
