"""Cheap tries: send sequences of asks to the worker in batches, and make a trace of each."""

from collections.abc import Iterator
from typing import Any

from aspire_graph.lab.runner import Runner
from aspire_graph.trace import EVENT, Change, End, Stop, Trace
from aspire_graph.worker.protocol import ProcessJob, ScriptStep

BATCH = 128


def rehearse(runner: Runner, job: ProcessJob, sequences: list[list[ScriptStep]]) -> list[Trace]:
    """A trace for each sequence. Those that wait for a later turn need the whole conversation."""
    traces: dict[int, Trace] = {}
    for replay in (False, True):
        numbers = [n for n, asks in enumerate(sequences) if any(a["kind"] == "wait" for a in asks) == replay]
        traces.update(
            zip(numbers, _traces(runner, job, [sequences[n] for n in numbers], replay), strict=True)
        )
    return [traces[number] for number in range(len(sequences))]


def _traces(runner: Runner, job: ProcessJob, due: list[list[ScriptStep]], replay: bool) -> Iterator[Trace]:
    while due:
        batch = _Batch()
        runner.stream(
            job | {"kind": "rehearsal", "sequences": due[:BATCH], "replay": replay}, batch.trace, batch.hear
        )
        replay = replay or batch.unwalkable
        # A try that took its process down is run again at the head of a batch, with all of `limits.seconds`.
        done = batch.finished() or ([] if batch.unwalkable else [batch.trace])
        yield from done
        due = due[len(done) :]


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
        """Changed files are seen once the process has ended, which it does after a try that wrote any."""
        late = self.trace[len(self._shared or ()) :]
        if self._spoiled:
            self._done[-1][-1:-1] = [event for event in late if isinstance(event, Change | Stop)]
        return self._done
