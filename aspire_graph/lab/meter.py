"""One meter for every call to a real model: the live agent's and the planner's."""

import json
import random
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.files import writing
from aspire_graph.redaction import mask
from aspire_graph.worker.protocol import Failure

ATTEMPTS = 4
FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0


class SpendingStopped(AspireError):
    """No more calls will be made. What is finished is in the ledger, and `--resume` goes on from there."""


class CapReached(SpendingStopped):
    exit_code = 4


@dataclass(frozen=True)
class Caps:
    """What a run may spend, over all roles and resumptions."""

    calls: int | None = None
    tokens: int | None = None
    per_minute: float | None = None


class Usage(BaseModel):
    calls: int = 0
    failed: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


def read_usage(file: Path) -> dict[str, Usage]:
    """Usage by role. A line that a kill or a full disk cut short is passed over."""
    usage: dict[str, Usage] = {}
    for line in file.read_bytes().split(b"\n") if file.exists() else ():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        try:
            _add(usage, **record)
        except (TypeError, AttributeError):
            cure = "Delete it to count calls from zero, or start a new run."
            raise UsageError(f"{file}: is damaged. {cure}") from None
    return usage


def _add(usage: dict[str, Usage], role: str, **amounts: int) -> None:
    total = usage.setdefault(role, Usage())
    for name, amount in amounts.items():
        setattr(total, name, getattr(total, name) + amount)


class Meter:
    """A caller asks `admit` before each request, then tells `succeeded` or asks `retry`."""

    def __init__(self, file: Path, caps: Caps, masks: list[str]) -> None:
        self._file, self._caps, self.masks = file, caps, masks
        self.usage = read_usage(file)
        # After a line that was cut short, the next would otherwise be lost with it.
        self._line_start = "\n" if file.exists() and file.read_bytes()[-1:] not in b"\n" else ""
        self.stopped: SpendingStopped | None = None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._next_call = 0.0
        self._under_way = 0

    def close(self) -> None:
        self._closed.set()

    def admit(self, role: str, tokens: int) -> None:
        """Wait for a turn. `tokens` is an estimate of the prompt, held against the cap until it is known."""
        while wait := self._turn(role, tokens):
            if self._closed.wait(wait):
                raise SpendingStopped("The run was stopped.")

    def _turn(self, role: str, tokens: int) -> float:
        caps = self._caps
        with self._lock:
            if self.stopped:
                raise self.stopped
            if caps.calls is not None and sum(usage.calls for usage in self.usage.values()) >= caps.calls:
                raise self._stop(
                    CapReached(f"The cap of {caps.calls} model calls is reached. Raise --max-calls")
                )
            used = sum(usage.input_tokens + usage.output_tokens for usage in self.usage.values())
            if caps.tokens is not None and used + self._under_way + tokens > caps.tokens:
                raise self._stop(
                    CapReached(f"The cap of {caps.tokens} tokens is reached. Raise --max-tokens")
                )
            now = time.monotonic()
            if now < self._next_call:
                return self._next_call - now
            self._next_call = now + (60 / caps.per_minute if caps.per_minute else 0)
            self._under_way += tokens
            self._record(role, calls=1)
            return 0

    def succeeded(self, role: str, estimate: int, input_tokens: int, output_tokens: int) -> None:
        with self._lock:
            self._under_way -= estimate
            # A provider that reports no usage must not get round the cap.
            self._record(role, input_tokens=input_tokens or estimate, output_tokens=output_tokens)

    def retry(self, role: str, estimate: int, attempt: int, failure: Failure) -> bool:
        """After a failure that `classify` described: whether to try again. The backoff has then passed."""
        kind, detail = failure["kind"], mask(failure["detail"], self.masks)
        wait = failure["wait"]
        if wait is None:
            wait = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(1, 1.25)
        with self._lock:
            self._under_way -= estimate
            self._record(role, failed=1)
            if kind == "quota" or (kind == "rate" and (wait > LONGEST_WAIT or attempt >= ATTEMPTS)):
                raise self._stop(SpendingStopped(f"The provider's quota is spent ({detail}). Wait for it"))
            if kind == "key":
                raise self._stop(SpendingStopped(f"The provider refused the key ({detail}). Correct it"))
            if kind == "rate":
                # The limit is the key's, so every caller holds back.
                self._next_call = max(self._next_call, time.monotonic() + wait)
                return True
        again = kind == "passing" and attempt < ATTEMPTS
        return again and not self._closed.wait(min(wait, LONGEST_WAIT))

    def _stop(self, why: SpendingStopped) -> SpendingStopped:
        self.stopped = self.stopped or type(why)(f"{why}, then continue with --resume.")
        return self.stopped

    def _record(self, role: str, **amounts: int) -> None:
        _add(self.usage, role, **amounts)
        with writing(self._file), self._file.open("a") as stream:
            stream.write(self._line_start + json.dumps({"role": role, **amounts}) + "\n")
        self._line_start = ""
