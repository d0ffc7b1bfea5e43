"""Where each thread's record is kept: in the graph's checkpointer, or in a mapping."""

import hashlib
import json
import threading
import uuid
import weakref
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..rules.monitor import Record
from ..rules.sources import spelling
from ..worker.steps import Pause, Steps

_FORMAT = 1
_NAMESPACE = "aspire_guard"
_POLL_SECONDS, _POLLS = 0.001, 10_000


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]


_NO_TENANT = digest(None)


@dataclass
class ThreadRecord(Record):
    reviews: dict[str, list[str]] = field(default_factory=dict)
    """By the graph's task: the digest of the request that it paused with, then the approvals it has used."""
    requests: list[str] = field(default_factory=list)
    """The digests of the user's latest requests, by which to know them in a history."""
    has_tenant: bool = False
    """Only in the record for no tenant: the thread has since been run with one."""


class TenantMissing(Exception):
    """The thread's totals are under a tenant that this run does not name."""


class _Lock:
    """One that a weak dictionary can hold."""

    def __init__(self) -> None:
        self.held = threading.Lock()


_locks: weakref.WeakValueDictionary[str, _Lock] = weakref.WeakValueDictionary()
_locks_lock = threading.Lock()


class Memory:
    """One thread's record, for one tenant."""

    def __init__(self, thread_id: str, tenant: Any) -> None:
        self._thread_id, self.tenant = thread_id, tenant
        self._owner = _NO_TENANT if tenant is None else digest(spelling(tenant))

    def update(self, work: Callable[[ThreadRecord], Any]) -> Steps:
        """Read, work and write as one step. What `work` allows is stored before it can happen."""
        with _locks_lock:
            lock = _locks.setdefault(self._thread_id, _Lock())
        for _ in range(_POLLS):
            if lock.held.acquire(blocking=False):
                break
            yield Pause(_POLL_SECONDS)
        else:
            raise TimeoutError("another call of this thread holds its record")
        try:
            stored = yield from self._read(self._owner)
            record, unowned = _parsed(stored), None
            if record.has_tenant:
                raise TenantMissing("this thread has had a tenant, and this run has none")
            if stored is None and self._owner != _NO_TENANT:
                # What the thread did before it had a tenant counts on.
                unowned = _parsed((yield from self._read(_NO_TENANT)))
                record.tallies, record.opened = dict(unowned.tallies), list(unowned.opened)
            outcome = work(record)
            if (text := _written(record)) != (stored or _EMPTY):
                if unowned and not unowned.has_tenant:
                    yield from self._write(_NO_TENANT, _written(replace(unowned, has_tenant=True)))
                yield from self._write(self._owner, text)
            return outcome
        finally:
            lock.held.release()

    def _read(self, owner: str) -> Steps:
        raise NotImplementedError

    def _write(self, owner: str, text: str) -> Steps:
        raise NotImplementedError


def _written(record: ThreadRecord) -> str:
    """The trusted values follow as they are, since JSON would take longer the more there are."""
    head = {name: value for name, value in vars(record).items() if value and name != "known"}
    return f"{json.dumps({'format': _FORMAT, **head})}\n{record.known}"


_EMPTY = _written(ThreadRecord())


def _parsed(text: str | None) -> ThreadRecord:
    if text is None:
        return ThreadRecord()
    head, _, known = text.partition("\n")
    data = json.loads(head) | {"known": known}
    if data.pop("format") != _FORMAT:
        raise ValueError("a later release stored this thread's record. Upgrade aspire-guard")
    return ThreadRecord(**data)


class MappingMemory(Memory):
    def __init__(self, thread_id: str, tenant: Any, records: MutableMapping[str, str]) -> None:
        super().__init__(thread_id, tenant)
        self._records = records

    def _read(self, owner: str) -> Steps:
        return (yield lambda: self._records.get(f"{owner} {self._thread_id}"))

    def _write(self, owner: str, text: str) -> Steps:
        yield lambda: self._records.__setitem__(f"{owner} {self._thread_id}", text)


class CheckpointMemory(Memory):
    """The record has a namespace of its own in the thread, outside the graph's state.

    So it is written before the call runs, and trimming messages or going back to an earlier checkpoint
    gives back nothing that was spent. Deleting the thread deletes it.
    """

    def __init__(self, thread_id: str, tenant: Any, saver: Any, *, awaited: bool) -> None:
        super().__init__(thread_id, tenant)
        self.saver, self._awaited = saver, awaited
        self._latest: dict[str, Any] = {}

    def _place(self, owner: str) -> dict[str, str]:
        return {"thread_id": self._thread_id, "checkpoint_ns": f"{_NAMESPACE}:{owner}"}

    def _call(self, method: str, *args: Any) -> Steps:
        if self._awaited:
            try:
                return (yield lambda: getattr(self.saver, f"a{method}")(*args))
            except NotImplementedError:
                pass  # An async function may run inside a sync graph.
        return (yield lambda: getattr(self.saver, method)(*args))

    def _read(self, owner: str) -> Steps:
        found = yield from self._call("get_tuple", {"configurable": self._place(owner)})
        self._latest[owner] = found and found.checkpoint
        return found.checkpoint["channel_values"][_NAMESPACE] if found else None

    def _write(self, owner: str, text: str) -> Steps:
        from langgraph.checkpoint.base import empty_checkpoint

        checkpoint, place, version = empty_checkpoint(), self._place(owner), None
        if latest := self._latest[owner]:
            place["checkpoint_id"], version = latest["id"], latest["channel_versions"][_NAMESPACE]
            # The latest is the one with the highest id, and another machine's clock may be behind.
            following = str(uuid.UUID(int=uuid.UUID(latest["id"]).int + 1))
            checkpoint["id"] = max(checkpoint["id"], following)
        versions = {_NAMESPACE: self.saver.get_next_version(version, None)}
        checkpoint["channel_values"], checkpoint["channel_versions"] = {_NAMESPACE: text}, versions
        metadata = {"source": "update", "step": -1, "parents": {}}
        yield from self._call("put", {"configurable": place}, checkpoint, metadata, versions)
