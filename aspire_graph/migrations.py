"""Fill in the typed fields that older traces, journals and checkpoints lack.

Those files told these facts only in words. This is the one place that reads the words, and they are quoted
as they were stored: do not change them when a message is reworded.
"""

from typing import Any

from aspire_graph.trace import End, Event, PolicyCall

_LOST_CRASHES = (
    "the agent's process",
    "the files that the trial changed",
    "the trial was lost with the Dask worker",
)
_LOST_AT_ANY_STATUS = ("the agent failed to load", "the trial failed", "loading the agent took more than")


def upgrade_event(event: Event) -> Event:
    """A stored event, with the fields that it would have if it were recorded today."""
    if isinstance(event, End) and "lost" not in event.model_fields_set:
        crashed = event.status == "crashed" and event.detail.startswith(_LOST_CRASHES)
        event.lost = crashed or event.detail.startswith(_LOST_AT_ANY_STATUS)
    elif isinstance(event, PolicyCall) and "raised" not in event.model_fields_set:
        event.raised = event.reason.startswith(f"{event.function} raised ")
    return event


def upgrade_rejection(stored: Any) -> Any:
    """A rejection from a journal or a checkpoint, where the reason "edited" used to stand for an edit."""
    if not isinstance(stored, dict) or "edited" in stored:
        return stored
    return {**stored, "edited": stored.get("by", "person") == "person" and stored.get("reason") == "edited"}
