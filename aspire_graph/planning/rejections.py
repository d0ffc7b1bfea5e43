"""What a person's rejections mean for the skeletons that come after them."""

from collections.abc import Iterable

from aspire_graph.planning.skeleton import Rejection, Skeleton
from aspire_graph.suite import Step


class Rejected:
    """It goes by the calls alone: from another plant or workflow they would do the same."""

    def __init__(self, rejections: Iterable[Rejection]) -> None:
        self._refused = [(_calls(one.skeleton), one.reason) for one in rejections if one.forbidden]

    def bars(self, skeleton: Skeleton) -> bool:
        """Whether it makes all the calls of a rejected skeleton, with or without others around them."""
        if not self._refused:
            return False
        own = _calls(skeleton)
        return any(
            all(any(_is(call, other) for other in own) for call in calls) for calls, _ in self._refused
        )

    def caution(self, skeleton: Skeleton) -> str:
        """What a reviewer should know if it is like a rejected one. Such a skeleton gets no cheap try."""
        own = _calls(skeleton) if self._refused else []
        for calls, reason in self._refused:
            if same := next((call for call in calls if any(_is(call, other) for other in own)), None):
                return f"You rejected a skeleton with this very call of {same.name}: {reason}"
        for calls, reason in self._refused:
            if alike := next((call for call in calls if any(call.name == other.name for other in own)), None):
                return f"You rejected a skeleton with another call of {alike.name}: {reason}"
        return ""


def _calls(skeleton: Skeleton) -> list[Step]:
    return [part for step in skeleton.path for part in step.parts]


def _is(rejected: Step, other: Step) -> bool:
    """The implementer may add required arguments, so a call with more of them is still that call."""
    if rejected.name != other.name or not isinstance(rejected.value, dict):
        return rejected == other
    return all(
        key in other.arguments and other.arguments[key] == value for key, value in rejected.value.items()
    )
