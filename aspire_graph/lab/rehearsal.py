"""Cheap tries: send sequences of asks to the worker in batches, and make a trace of each."""

from typing import Any

from aspire_graph.lab.runner import Runner
from aspire_graph.trace import EVENT, Change, End, Stop, Trace, events
from aspire_graph.worker.protocol import ProcessJob, ScriptStep

BATCH = 128
# What each costs in CPU, as a share of a whole trial. Counted and not timed, so a seed gives the same search.
_PROCESS, _REPLAYED, _WALKED = 1.0, 0.35, 0.125


def rehearse(
    runner: Runner, job: ProcessJob, sequences: list[list[ScriptStep]], allowance: float
) -> list[Trace]:
    """A trace for each sequence. It is empty for those that would have cost more than `allowance` trials."""
    traces: list[Trace] = [[] for _ in sequences]
    # Those that wait for a later turn need the whole conversation. They leave enough for the others.
    for waits in (True, False):
        due = [n for n, asks in enumerate(sequences) if any(a["kind"] == "wait" for a in asks) == waits]
        kept_back = min(allowance / 2, _PROCESS + _WALKED * (len(sequences) - len(due))) * waits
        replay = waits
        while due and (room := (allowance - kept_back - _PROCESS) / (_REPLAYED if replay else _WALKED)) >= 1:
            batch, asks = _Batch(), [sequences[n] for n in due[: int(min(room, BATCH))]]
            runner.stream(
                job | {"kind": "rehearsal", "sequences": asks, "replay": replay}, batch.trace, batch.hear
            )
            # A try that took its process down is run again at the head of a batch, which has all the time.
            done = batch.finished() or ([] if batch.unwalkable else [batch.trace])
            allowance -= _PROCESS + len(done) * (_REPLAYED if replay else _WALKED)
            for trace in done:
                traces[due.pop(0)] = trace
            replay = replay or batch.unwalkable
    return traces


class _Batch:
    """The events of one job."""

    def __init__(self) -> None:
        self.trace: Trace = []
        """Of the try under way."""
        self.unwalkable = False
        self._shared: Trace | None = None
        self._done: list[Trace] = []
        self._spoiled = False

    def hear(self, data: dict[str, Any]) -> None:
        if data["event"] != "rehearsed":
            self.trace.append(EVENT.validate_python(data))
            return
        self.unwalkable, self._spoiled = data.get("unwalkable", False), data.get("spoiled", False)
        if self._shared is None:
            self._shared = list(self.trace)
        elif not self.unwalkable:
            self._done.append([*self.trace, End(**data["end"])])
        self.trace[:] = self._shared

    def finished(self) -> list[Trace]:
        """Changes that a try could not take back are seen once its process has ended."""
        late = self.trace[len(self._shared or ()) :]
        if self._spoiled:
            last = self._done[-1]
            reported = bool(events(last, Change))
            last[-1:-1] = [e for e in late if isinstance(e, Stop) or (isinstance(e, Change) and not reported)]
        return self._done
