"""Sends a search's outbox from a thread of its own, so that the search never waits for the network."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from langsmith import Client, utils

from aspire_graph.files import FORMAT, write_atomic
from aspire_graph.lab import read_trace
from aspire_graph.search.langsmith.client import connect, quietly, reason
from aspire_graph.search.langsmith.masking import Masker
from aspire_graph.search.langsmith.parts import MOST_RUNS_OF_A_TRIAL, Part, seconds
from aspire_graph.search.langsmith.spans import Span, derived_id, event_spans, moment

OUTBOX, _SENT = "langsmith.jsonl", "langsmith-sent.json"
PATIENCE, LONGEST_WAIT = 3.0, 15.0
"""Seconds that `close` waits with nothing getting through, and in all."""
_BATCH, _LANES = 64, 8
_USUAL_RUNS = 17
"""Of a trial. Release 0.1.0 kept no count of what it had sent."""
_PAUSE, _LONGEST_PAUSE = 0.5, 30.0
_MASKED = ("name", "inputs", "outputs", "error")


def entries(lines: Any) -> list[dict[str, Any]]:
    """A line that a kill cut short is passed over."""
    found = []
    for line in lines:
        with suppress(ValueError):
            found.append(json.loads(line))
    return found


def _opened_after(noted: list[dict[str, Any]], opened: dict[str, Span]) -> dict[str, Span]:
    opened = dict(opened)
    for entry in noted:
        if entry["step"] == "open":
            opened[entry["span"]["id"]] = entry["span"]
        elif entry["step"] == "close":
            opened.pop(entry["span"]["id"], None)
    return opened


@dataclass
class _Batch:
    new: list[Span] = field(default_factory=list)
    closed: list[Span] = field(default_factory=list)
    judged: list[dict[str, Any]] = field(default_factory=list)


class Sender:
    def __init__(self, folder: Path, masker: Masker) -> None:
        self._folder, self._masker = folder, masker
        self._client: Client | None = None
        self._project = ""
        self._errors: list[Exception] = []
        self._problem: str | None = None
        self._progress = 0.0
        self._closing, self._abandoned = threading.Event(), False
        self._sent, self._part = 0, Part()
        self._opened: dict[str, Span] = {}
        """The spans that are open where the unsent lines start, by id. The search itself is the first."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            self._read_back()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def close(self) -> str | None:
        """Why some of the outbox is still unsent, if it is."""
        self._progress = began = time.monotonic()
        self._closing.set()
        while self._thread.is_alive() and time.monotonic() < min(
            self._progress + PATIENCE, began + LONGEST_WAIT
        ):
            self._thread.join(0.05)
        self._abandoned = True
        return (self._problem or "it did not answer in time") if self._unsent() else None

    def _read_back(self) -> None:
        stored = json.loads((self._folder / _SENT).read_bytes())
        with (self._folder / OUTBOX).open("rb") as file:
            sent = entries(file.read(int(stored["bytes"])).split(b"\n"))
        self._part = Part(**stored.get("part", {"runs": len(sent) * _USUAL_RUNS}))
        self._sent, self._opened = int(stored["bytes"]), _opened_after(sent, {})

    def _store(self) -> None:
        stored = {"format": FORMAT, "bytes": self._sent, "part": asdict(self._part)}
        write_atomic(self._folder / _SENT, json.dumps(stored))

    def _unsent(self) -> list[bytes]:
        with suppress(OSError), (self._folder / OUTBOX).open("rb") as file:
            file.seek(self._sent)
            return [line for line in islice(file, _BATCH) if line.endswith(b"\n")]
        return []

    @quietly()
    def _work(self) -> None:
        pause = _PAUSE
        while not self._abandoned:
            last = self._closing.is_set()
            try:
                while not self._abandoned and (lines := self._unsent()):
                    self._send(lines)
                    self._problem, self._progress, pause = None, time.monotonic(), _PAUSE
            except Exception as error:  # Whatever it is, it must not reach the search.
                self._problem, pause = reason(error), min(pause * 2, _LONGEST_PAUSE)
            if last:
                return
            self._closing.wait(pause)

    def _send(self, lines: list[bytes]) -> None:
        """Send the lines that the current part has room for. If it has none, start the next part."""
        part, opened, now = self._part, self._opened, time.time()
        # A later part begins with copies of the search, the round and the node under way.
        batch = _Batch([] if part.runs else [part.shown(one, opened) for one in opened.values()])
        size, taken, left = 0, 0, None
        for line in lines:
            for entry in entries([line]):
                noted = entry["span"]
                root = next(iter(opened.values()), noted)
                when = seconds(noted["end_time" if entry["step"] == "close" else "start_time"])
                when = max([when, *(seconds(one["start_time"]) for one in opened.values())])
                if part.is_too_old(root, now) or not part.has_room(len(batch.new), when, now):
                    left = when
                    break
                self._add(batch, entry, opened)
                opened, taken = _opened_after([entry], opened), taken + 1
            if left is not None:
                break
            size += len(line)
        if taken:
            self._deliver(batch)
            self._part = replace(part, runs=part.runs + len(batch.new))
        elif left is not None:
            self._end_part(left, now)
        self._sent, self._opened = self._sent + size, opened
        self._store()

    def _add(self, batch: _Batch, entry: dict[str, Any], opened: dict[str, Span]) -> None:
        shown = self._part.shown(entry["span"], opened)
        if entry["step"] == "close":
            batch.closed.append(shown)
        else:
            file = self._folder / entry.get("trace", "")
            trace = read_trace(file) if file.is_file() else []
            moved = seconds(shown["start_time"]) - seconds(entry["span"]["start_time"])
            for event in trace:
                event.time = event.time and event.time + moved
            batch.new += [shown, *islice(event_spans(shown, trace), MOST_RUNS_OF_A_TRIAL)]
        if "outcome" in entry:
            batch.judged.append({**entry, "span": shown})

    def _end_part(self, when: float, now: float) -> None:
        part, opened = self._part, list(self._opened.values())
        # A part that is too old stays open, since LangSmith would refuse its end too.
        if part.runs and opened and not part.is_too_old(opened[0], now):
            end = {"end_time": moment(min(when, now - part.shift)), "outputs": {"next_part": part.number + 1}}
            self._deliver(_Batch(closed=[part.shown({**one, **end}, self._opened) for one in opened]))
        self._part = part.following(when, now)

    def _deliver(self, batch: _Batch) -> None:
        client = self._client = self._client or connect(self._errors.append)
        if not self._project:
            # Feedback is filed by its project's id.
            name = [*batch.new, *batch.closed][0]["session_name"]
            self._project = str(client.create_project(name, upsert=True).id)
        self._errors.clear()
        client.multipart_ingest([*map(self._masked, batch.new)], [*map(self._masked, batch.closed)])
        judged = [] if self._errors else batch.judged
        # Not a pool, whose threads an exit would wait for.
        lanes = [
            threading.Thread(target=self._tell, args=(client, judged[n::_LANES]), daemon=True)
            for n in range(min(_LANES, len(judged)))
        ]
        for lane in lanes:
            lane.start()
        for lane in lanes:
            lane.join()
        if self._errors:
            raise self._errors[0]

    def _masked(self, span: Span) -> Span:
        masked = {key: self._masker.data(span[key]) for key in _MASKED if span.get(key) is not None}
        return {**span, **masked}

    @quietly()
    def _tell(self, client: Client, judged: list[dict[str, Any]]) -> None:
        for entry in judged:
            span, outcome = entry["span"], entry["outcome"]
            try:
                client.create_feedback(
                    span["id"],
                    "outcome",
                    value=outcome,
                    # What is neither has no score, so that no average takes it for one of the two.
                    score={"pass": 1, "violation": 0}.get(outcome),
                    comment=self._masker.text(span["outputs"]["reason"]) or None,
                    feedback_id=derived_id(span["id"], "outcome"),
                    trace_id=span["trace_id"],
                    session_id=self._project,
                    start_time=datetime.fromisoformat(span["start_time"]),
                    extend_trace_retention=False,
                    stop_after_attempt=2,
                )
            except utils.LangSmithConflictError:
                continue  # It arrived before.
            except Exception as error:
                self._errors.append(error)
                return
