"""Show a person the round's skeletons, where the search was started with approval. Nothing rejected runs."""

# ruff: noqa: RUF012  (pydantic copies defaults, but ruff cannot see that a Part is a model)

from typing import cast

from langgraph.runtime import Runtime
from langgraph.types import interrupt
from pydantic import ValidationError

from aspire_graph.nodes.context import Context
from aspire_graph.nodes.ending import end_by_hand
from aspire_graph.planning.implementing import skeleton_problems
from aspire_graph.planning.rejections import Rejected
from aspire_graph.planning.skeleton import Rejection, Skeleton
from aspire_graph.state import State
from aspire_graph.suite import Part


class Review(Part):
    """A person's answer. Skeletons that it does not name are approved."""

    round: int
    """The round that was shown, so that an answer sent twice cannot approve the next."""
    rejected: dict[str, str] = {}
    """Reasons, by the skeleton's id."""
    edited: dict[str, Skeleton] = {}
    added: list[Skeleton] = []
    stop: bool = False
    """End the search here, and run none of them. The rejections are kept."""


def approval(state: State, runtime: Runtime[Context]) -> State:
    if not runtime.context.settings.approve:
        return {}
    shown = {skeleton.id: skeleton for skeleton in map(Skeleton.model_validate, state["skeletons"])}
    request = {"round": state["round"] + 1, "skeletons": {id: one.written() for id, one in shown.items()}}
    problems: list[str] = []
    while True:
        try:
            review = Review.model_validate(interrupt({**request, "problems": problems}))
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
            continue
        if not (problems := review_problems(runtime.context, state, review)):
            break
    if review.stop:
        refused = [
            Rejection(skeleton=shown[id], reason=why, edited=False).written()
            for id, why in review.rejected.items()
        ]
        last = end_by_hand({**state, "rejections": [*state.get("rejections", []), *refused]}, runtime)
        return cast(State, last)
    # An edited skeleton's first form is set aside as well, or it would be proposed again.
    reasons = {**dict.fromkeys(review.edited, "edited"), **review.rejected}
    kept = _approved(shown, review)
    rejections = [
        Rejection(skeleton=shown[id], reason=why, edited=id not in review.rejected)
        for id, why in reasons.items()
        if id not in kept
    ]
    # A proposal of the same round may make the rejected calls too. What the person wrote stands.
    rejected = Rejected(rejections)
    for id in [id for id, one in kept.items() if one.origin != "person" and rejected.bars(one)]:
        why = "it makes the calls of a skeleton that was rejected"
        rejections.append(Rejection(skeleton=kept.pop(id), reason=why, by="validation", edited=False))
    return {
        "skeletons": [skeleton.written() for skeleton in kept.values()],
        "rejections": [*state.get("rejections", []), *(rejection.written() for rejection in rejections)],
    }


def review_problems(context: Context, state: State, review: Review) -> list[str]:
    """Why a review cannot be applied to the round that waits for one."""
    shown = {skeleton.id: skeleton for skeleton in map(Skeleton.model_validate, state["skeletons"])}
    if review.round != state["round"] + 1:
        return [f"the review is of round {review.round}, but round {state['round'] + 1} waits. Look again."]
    if unknown := [id for id in (*review.rejected, *review.edited) if id not in shown]:
        return [f'this round has no skeleton "{unknown[0]}". Use one of: {", ".join(shown)}.']
    knowledge = context.knowledge(state)
    problems = [
        f"a skeleton cannot be tried: {problem}"
        for skeleton in (*review.edited.values(), *review.added)
        for problem in skeleton_problems(knowledge, skeleton)
    ]
    affordable = (context.settings.budget - state["spent"]) // context.trials_per_try
    if len(_approved(shown, review)) > affordable:
        problems.append(f"the budget has room for {affordable} skeletons. Reject some.")
    return problems


def _approved(shown: dict[str, Skeleton], review: Review) -> dict[str, Skeleton]:
    own = {"origin": "person", "lead": 0, "mutated": False}
    kept = [
        review.edited[id].model_copy(update=own) if id in review.edited else skeleton
        for id, skeleton in shown.items()
        if id not in review.rejected
    ]
    return {one.id: one for one in (*kept, *(added.model_copy(update=own) for added in review.added))}
