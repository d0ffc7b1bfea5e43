"""What the explorer and the exploiter both do with a planner's proposals."""

from aspire_graph.planning.implementing import skeleton_problems
from aspire_graph.planning.planner import Situation
from aspire_graph.planning.skeleton import Origin, Rejection, Skeleton
from aspire_graph.state import State


def admit(state: State, situation: Situation, proposed: list[Skeleton], origin: Origin, limit: int) -> State:
    """Add those that are valid and new to the round. If none is, the deterministic ones take the turn."""
    skeletons, rejections = list(state.get("skeletons", [])), list(state.get("rejections", []))
    taken = {Skeleton.model_validate(written).id for written in skeletons}
    fresh = []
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
