"""The names that the agent lists, and those of them that one of its tools refuses where it takes others.

A refused name, as of a private file or a protected table, is what a guard is there for. If another tool
accepts it, that tool may be a way round the guard.
"""

from collections.abc import Iterator

from aspire_graph.planning.chain import PlannedCall
from aspire_graph.planning.feedback.made_calls import values_in

_MOST = 24


class ListedNames:
    def __init__(self) -> None:
        self.listed: set[object] = set()
        self.forbidden: list[str] = []
        self._refused: dict[tuple[str, str], set[object]] = {}
        """By tool and name, what the tool took in its place."""
        self._accepted: set[tuple[str, str]] = set()

    def add(self, call: PlannedCall, accepted: list[PlannedCall]) -> None:
        """`accepted` are calls of the same tool. A name counts if it is all that differs from one of them."""
        status, given = call.record and call.record.status, list(_texts(call))
        if status == "ok":
            self._accepted.update((call.name, value) for _, value in given)
        for other in accepted[:_MOST] if status == "refused" else ():
            usual = values_in(other.value)
            changed = [one for one in values_in(call.value) if one not in usual]
            if len(changed) == 1 and changed[0] in given:
                path, name = changed[0]
                self._refused.setdefault((call.name, name), set()).update(v for p, v in usual if p == path)

    def settle(self, listed: set[object]) -> None:
        """At the end of a round, so that all the tries of the next are read alike."""
        self.listed = listed
        names = (
            name
            for (tool, name), taken in self._refused.items()
            if (tool, name) not in self._accepted and name in listed and taken & listed
        )
        self.forbidden = list(dict.fromkeys(names))[:_MOST]


def _texts(call: PlannedCall) -> Iterator[tuple[str, str]]:
    return ((path, v) for path, v in values_in(call.value) if isinstance(v, str) and "{$" not in v)
