"""Sends a search's outbox from a thread of its own, so that the search never waits for the network."""

import json
import threading
import time
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from langsmith import Client, utils

from aspire_graph.files import FORMAT, write_atomic
from aspire_graph.lab import read_trace
from aspire_graph.search.langsmith.client import connect, quietly, reason
from aspire_graph.search.langsmith.masking import Masker
from aspire_graph.search.langsmith.spans import Span, derived_id, event_spans

OUTBOX, _SENT = "langsmith.jsonl", "langsmith-sent.json"
PATIENCE, LONGEST_WAIT = 3.0, 15.0
"""Seconds that `close` waits with nothing getting through, and in all."""
_BATCH, _LANES = 64, 8
_PAUSE, _LONGEST_PAUSE = 0.5, 30.0
_MASKED = ("name", "inputs", "outputs", "error")


def entries(lines: Any) -> list[dict[str, Any]]:
    """A line that a kill cut short is passed over."""
    found = []
    for line in lines:
        with suppress(ValueError):
            found.append(json.loads(line))
    return found


class Sender:
    def __init__(self, folder: Path, masker: Masker) -> None:
        self._folder, self._masker = folder, masker
        self._client: Client | None = None
        self._project = ""
        self._errors: list[Exception] = []
        self._problem: str | None = None
        self._progress = 0.0
        self._closing, self._abandoned = threading.Event(), False
        self._sent = 0
        with suppress(OSError, ValueError, LookupError, TypeError):
            self._sent = int(json.loads((folder / _SENT).read_bytes())["bytes"])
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
                    self._send(entries(lines))
                    self._sent += sum(map(len, lines))
                    self._problem, self._progress, pause = None, time.monotonic(), _PAUSE
                    write_atomic(self._folder / _SENT, json.dumps({"format": FORMAT, "bytes": self._sent}))
            except Exception as error:  # Whatever it is, it must not reach the search.
                self._problem, pause = reason(error), min(pause * 2, _LONGEST_PAUSE)
            if last:
                return
            self._closing.wait(pause)

    def _send(self, batch: list[dict[str, Any]]) -> None:
        if not batch:
            return
        client = self._client = self._client or connect(self._errors.append)
        if not self._project:
            # Feedback is filed by its project's id.
            self._project = str(client.create_project(batch[0]["span"]["session_name"], upsert=True).id)
        new: list[Span] = []
        for entry in (entry for entry in batch if entry["step"] != "close"):
            file = self._folder / entry.get("trace", "")
            new += [entry["span"], *event_spans(entry["span"], read_trace(file) if file.is_file() else [])]
        closed = [entry["span"] for entry in batch if entry["step"] == "close"]
        self._errors.clear()
        client.multipart_ingest([*map(self._masked, new)], [*map(self._masked, closed)])
        judged = [entry for entry in batch if "outcome" in entry and not self._errors]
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
