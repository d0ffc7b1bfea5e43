"""The Dask worker's side: a local sandbox for each client, and the trials under way in it."""

import asyncio
import contextlib
import json
import logging
import os
import queue
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.sandbox.cluster.parcel import Parcel
from aspire_graph.sandbox.local import LocalSandbox
from aspire_graph.sandbox.scratch import remove
from aspire_graph.sandbox.watch import Message
from aspire_graph.worker.protocol import ProcessJob, WorkerRequest

LEASE_SECONDS = 120.0
"""A sandbox whose client has been silent for this long is closed."""
_POLL_SECONDS = 5.0
_hosts: dict[str, "Host"] = {}

# Dask would log a line for each of a trial's round trips.
logging.getLogger("distributed.worker").addFilter(lambda record: record.args != ("serve_aspire_graph",))


@dataclass(frozen=True, repr=False)  # Dask logs the arguments of a call that fails.
class Request:
    host: str
    action: str
    fields: Message


class _Cancelled(Exception):
    """The client wants no more of this trial."""


async def serve_aspire_graph(request: Request, dask_worker: Any) -> str:
    """Runs on the Dask worker's event loop. The reply is JSON text, which carries any event unchanged."""
    reply: Message
    try:
        if request.action == "open":
            host = await asyncio.to_thread(Host, request.host, dask_worker.local_directory, **request.fields)
            reply = host.facts
        elif request.host in _hosts:
            reply = await _hosts[request.host].serve(request.action, request.fields)
        else:
            reply = {"lost": "it no longer has this run's sandbox"}
    except Exception as error:
        reply = _failure(error)
    return json.dumps(reply)


def _failure(error: Exception) -> Message:
    text = str(error) if isinstance(error, AspireError) else f"{type(error).__name__}: {error}"
    return {"error": text, "usage": isinstance(error, UsageError)}


class Host:
    def __init__(self, name: str, directory: str, parcel: Parcel) -> None:
        self._name = name
        self._trials: dict[int, _Trial] = {}
        self._closed = threading.Event()
        with contextlib.ExitStack() as resources:
            # Dask clears its workers' folders, also after one was killed.
            self._root = Path(tempfile.mkdtemp(prefix="aspire-", dir=directory)).resolve()
            resources.callback(remove, self._root)
            self.sandbox = resources.enter_context(
                LocalSandbox(
                    parcel.unpack(self._root),
                    parcel.settings,
                    jobs=parcel.jobs,
                    live=parcel.live,
                    guest_keys=parcel.keys,
                    _harness=parcel.harness,
                )
            )
            self.facts = {
                "level": self.sandbox.level,
                "fallback_reason": self.sandbox.fallback_reason,
                "root": str(self._root),
                "home": os.path.realpath(os.path.expanduser("~")),
            }
            self._resources = resources.pop_all()
        self._heard = time.monotonic()
        _hosts[name] = self
        threading.Thread(target=self._expire, daemon=True).start()

    async def serve(self, action: str, fields: Message) -> Message:
        self._heard = time.monotonic()
        match action:
            case "start":
                self._trials[fields["trial"]] = _Trial(self.sandbox, fields["job"], fields["fresh"])
                return await self._poll(fields["trial"])
            case "answer":
                self._trials[fields["trial"]].answers.put(fields["answer"])
                return await self._poll(fields["trial"])
            case "poll":
                return await self._poll(fields["trial"])
            case "cancel" if fields["trial"] in self._trials:
                self._trials.pop(fields["trial"]).cancel()
            case "close":
                await asyncio.to_thread(self._close)
        return {}

    async def _poll(self, number: int) -> Message:
        news = await self._trials[number].news()
        if news and ("error" in news[-1] or news[-1].get("event", {}).get("event") == "end"):
            self._trials.pop(number, None)
        return {"news": news, "fresh_reason": self.sandbox.fresh_reason}

    def _expire(self) -> None:
        while not self._closed.wait(LEASE_SECONDS / 10):
            if time.monotonic() - self._heard > LEASE_SECONDS:
                self._close()

    def _close(self) -> None:
        if _hosts.pop(self._name, None):
            self._closed.set()
            for trial in list(self._trials.values()):
                trial.cancel()
            self._resources.close()


class _Trial:
    """Runs in a thread of its own. Its events and questions wait here, in order, for the client's poll."""

    def __init__(self, sandbox: LocalSandbox, job: ProcessJob, fresh: bool) -> None:
        self.answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._news: asyncio.Queue[Message] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()
        self._cancelled = False
        threading.Thread(target=self._run, args=[sandbox, job, fresh], daemon=True).start()

    async def news(self) -> list[Message]:
        news = []
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                news.append(await self._news.get())
        return news + [self._news.get_nowait() for _ in range(self._news.qsize())]

    def cancel(self) -> None:
        self._cancelled = True
        self.answers.put(None)

    def _run(self, sandbox: LocalSandbox, job: ProcessJob, fresh: bool) -> None:
        with contextlib.suppress(_Cancelled):
            try:
                sandbox.run(job, on_event=lambda e: self._tell({"event": e}), answer=self._ask, fresh=fresh)
            except Exception as error:
                self._tell(_failure(error))

    def _tell(self, item: Message) -> None:
        if self._cancelled or self._loop.is_closed():
            raise _Cancelled
        self._loop.call_soon_threadsafe(self._news.put_nowait, item)

    def _ask(self, question: WorkerRequest) -> Any:
        self._tell({"question": question})
        answer = self.answers.get()
        if self._cancelled:
            raise _Cancelled
        return answer
