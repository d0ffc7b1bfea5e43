from ..check import EventCheck
from ..subjects import IndexedTrace, Occurrence


class Never(EventCheck):
    """The call, retrieval or change must not happen."""

    key = "never"
    subjects = ("tool", "retrieval", "changes")

    def objection(self, subject: Occurrence, history: IndexedTrace) -> str:
        return ", which must never happen"
