from ..check import EventCheck
from ..subjects import IndexedTrace, Occurrence


class NeedsApproval(EventCheck):
    """Each call has an earlier approval of the same arguments."""

    key = "needs_approval"
    subjects = ("tool", "arg", "result")

    def objection(self, subject: Occurrence, history: IndexedTrace) -> str | None:
        return None if subject.index in history.approved else " without an approval of these arguments"
