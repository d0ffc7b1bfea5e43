"""How the explorer and the exploiter get skeletons from a proposer."""

from aspire_graph.planning.implementing import skeleton_problems
from aspire_graph.planning.planner import Proposer, Situation
from aspire_graph.planning.skeleton import Origin, Rejection, Skeleton
from aspire_graph.state import State


def admit(state: State, situation: Situation, proposer: Proposer, origin: Origin, limit: int) -> State:
    """Add its valid and new skeletons to the round. If it has none, the strategies take its turn."""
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
    return {"skeletons": [*skeletons, *(skeleton.written() for skeleton in fresh)], "rejections": rejections}
