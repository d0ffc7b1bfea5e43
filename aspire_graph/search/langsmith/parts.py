"""Cut a search into traces that LangSmith accepts.

The hosted service refuses a whole batch if a run in it began more than a day ago, or if its trace would
have more than 25,000 runs. The outbox describes one trace, and each part shows a stretch of it as its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from aspire_graph.search.langsmith.spans import Span, derived_id, moment, span

MOST_RUNS = 20_000
MOST_RUNS_OF_A_TRIAL = 4_000
_HOUR = 3600
_OLDEST, _OLDEST_AT_THE_START = 23 * _HOUR, 12 * _HOUR
_PLACE = ("id", "name", "run_type", "start_time", "trace_id", "dotted_order", "parent_run_id")


def seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


@dataclass(frozen=True)
class Part:
    number: int = 1
    began: float = 0
    """No run of it is shown to start earlier."""
    shift: float = 0
    """Seconds added to every time, where what it shows is too old to be sent as it was."""
    runs: int = 0
    """How many have been sent."""

    def following(self, time: float, now: float) -> "Part":
        """The next part, which starts with what happened at `time`."""
        shift = max(0, round(now - _OLDEST_AT_THE_START - time))
        return Part(self.number + 1, time + shift, shift)

    def is_too_old(self, root: Span, now: float) -> bool:
        return max(seconds(root["start_time"]) + self.shift, self.began) < now - _OLDEST

    def has_room(self, runs: int, time: float, now: float) -> bool:
        """After the `runs` that are about to be sent, for what happened at `time`."""
        return self.runs + runs < MOST_RUNS and not (self.shift and time + self.shift > now)

    def shown(self, noted: Span, opened: Mapping[str, Span]) -> Span:
        """A span of the outbox as this part has it. `opened` holds its ancestors by their ids."""
        above = opened.get(noted.get("parent_run_id", ""))
        parent = above and self.shown(above, opened)
        start = seconds(noted["start_time"])
        # A trial that a resumed search takes from its ledger is older than the node that asked for it.
        shown_start = max(start + self.shift, seconds(parent["start_time"]) if parent else self.began)
        fields = {key: value for key, value in noted.items() if key not in _PLACE}
        if "end_time" in noted:
            moved = self.shift if noted["id"] in opened else shown_start - start
            fields["end_time"] = moment(max(seconds(noted["end_time"]) + moved, shown_start))
        if parent is None:
            # LangSmith lists the traces that share a `thread_id` together.
            facts = {"thread_id": noted["trace_id"], "part": self.number, "seconds_added": self.shift}
            fields["extra"] = {"metadata": facts}
        id = noted["id"] if self.number == 1 else derived_id(noted["id"], f"part {self.number}")
        return span(parent, noted["name"], shown_start, noted["run_type"], id=id, **fields)
