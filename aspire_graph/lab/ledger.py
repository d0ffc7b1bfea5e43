"""The ledger: every attempt of a run as a trace file, named by a hash of all that determines the trial."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from aspire_graph.errors import AspireError
from aspire_graph.files import FORMAT, writing
from aspire_graph.migrations import upgrade_event
from aspire_graph.trace import EVENT, End, Trace


class BudgetSpent(AspireError):
    """One more trial would pass the budget."""

    exit_code = 4


def read_trace(file: Path) -> Trace:
    """The events of a trace file, up to any damage. A damaged trace has no `end`, so it never passes."""
    trace: Trace = []
    for line in file.read_bytes().split(b"\n"):
        try:
            trace.append(upgrade_event(EVENT.validate_json(line)))
        except ValidationError:
            continue
    whole = trace and isinstance(trace[-1], End) and trace[-1].events in (None, len(trace) - 1)
    return trace if whole else [event for event in trace if not isinstance(event, End)]


class Ledger:
    def __init__(self, folder: Path, *, budget: int | None) -> None:
        self._folder, self._budget = folder, budget
        self._lock = threading.Lock()
        self._claims: dict[str, threading.Lock] = {}
        folder.mkdir(parents=True, exist_ok=True)
        self.spent = sum(1 for _ in folder.glob("*.jsonl"))

    def file(self, key: str, attempt: int) -> Path:
        return self._folder / (f"{key}.jsonl" if attempt == 1 else f"{key}.{attempt}.jsonl")

    def claim(self, key: str) -> threading.Lock:
        """Held while a trial runs, so that a shared control runs once."""
        with self._lock:
            return self._claims.setdefault(key, threading.Lock())

    def read(self, key: str, attempt: int) -> Trace | None:
        file = self.file(key, attempt)
        return read_trace(file) if file.exists() else None

    def last(self, key: str) -> Trace:
        attempt = 1
        while self.file(key, attempt + 1).exists():
            attempt += 1
        return self.read(key, attempt) or []

    def discard(self, key: str, attempt: int) -> None:
        """Forget an attempt that was cut short and showed nothing, so that running it again counts once."""
        self.file(key, attempt).unlink()
        with self._lock:
            self.spent -= 1

    @contextmanager
    def recording(self, key: str, attempt: int, trace: Trace) -> Iterator[Callable[[dict[str, Any]], None]]:
        """Takes events as they stream in. Each is on disk before the next, so that a crash loses none."""
        with self._lock:
            if self._budget is not None and self.spent >= self._budget:
                raise BudgetSpent(f"The budget of {self._budget} trials is spent. Raise --budget.")
            self.spent += 1
        file = self.file(key, attempt)

        def record(data: dict[str, Any]) -> None:
            data = {**data, "run_id": file.stem}
            if data["event"] == "end":
                # `lost` is always written: an end without it is read as an older one, by its wording.
                data |= {"lost": data.get("lost", False), "events": len(trace), "format": FORMAT}
            line = json.dumps(data)
            event = EVENT.validate_python(json.loads(line))
            with writing(file):
                stream.write(line + "\n")
                stream.flush()
            trace.append(event)

        with writing(file):
            stream = file.open("w", encoding="utf-8")
        try:
            yield record
        finally:
            with writing(file):
                stream.close()
