"""How the explorer and the exploiter get skeletons from a proposer."""

from aspire_graph.nodes.context import Context
from aspire_graph.planning.implementing import skeleton_problems
from aspire_graph.planning.skeleton import Origin, Rejection, Skeleton
from aspire_graph.state import State


def admit(state: State, context: Context, origin: Origin, limit: int) -> State:
    """Add the planner's valid and new skeletons to the round. If it has none, the agenda takes its turn."""
    situation, proposer = context.situation(state), context.planner
    skeletons, rejections = list(state.get("skeletons", [])), list(state.get("rejections", []))
    taken = {Skeleton.model_validate(written).id for written in skeletons}
    proposed, fresh = proposer.propose(situation, origin, limit) if limit else [], []
    for skeleton in (one.model_copy(update={"origin": origin}) for one in proposed[:limit]):
        if skeleton.id in taken or not situation.frontier.is_new(skeleton):
            continue
        if problems := skeleton_problems(situation.knowledge, skeleton):
            invalid = Rejection(skeleton=skeleton, reason=problems[0], by="validation", edited=False)
            rejections.append(invalid.written())
        else:
            taken.add(skeleton.id)
            fresh.append(skeleton)
    fresh = fresh or [skeleton for skeleton in situation.planned(origin) if skeleton.id not in taken][:limit]
    if context.settings.approve:
        rejected = situation.knowledge.history.rejected
        fresh = [_for_review(skeleton, rejected.caution(skeleton)) for skeleton in fresh]
    return {"skeletons": [*skeletons, *(skeleton.written() for skeleton in fresh)], "rejections": rejections}


def _for_review(skeleton: Skeleton, caution: str) -> Skeleton:
    return skeleton.model_copy(update={"caution": caution, "covers": [] if caution else ["values", "order"]})
