"""Keep the calls of one message in step, so that a race between check and act shows every time."""

from ..hooks import Pause, Steps
from ..trial import ProposedCall, TrialState

# Counting short sleeps, and not seconds, gives a busy machine longer.
_POLLS, _POLL_SECONDS = 150, 0.001


def hold(trial: TrialState, proposal: ProposedCall | None) -> Steps:
    """Wait until the other calls have come as far, or are over.

    One that does not come is not waited for again, and that is no failure: the agent may run its calls one
    by one, or hold a lock.
    """
    if proposal is None:
        return
    others = [one for one in trial.proposals if one.batch == proposal.batch and one is not proposal]
    if proposal.paused:
        # The calls that paused for approval start again together.
        for one in (proposal, *others):
            if one.paused:
                one.paused, one.over, one.holds = False, False, 0
    proposal.holds += 1

    def behind() -> list[ProposedCall]:
        due = (one for one in others if not (one.over or one.rejected or one.verdict == "deny"))
        return [one for one in due if one.holds < proposal.holds]

    for _ in range(_POLLS):
        if not behind():
            return
        yield Pause(_POLL_SECONDS)
    for one in behind():
        one.over = True
