"""Calls to one Dask worker at a time, by way of the scheduler.

They are no Dask tasks. The scheduler therefore keeps nothing of them, and never repeats one by itself.
"""

import asyncio
import concurrent.futures
import threading
import time
from collections.abc import Callable
from typing import Any

from aspire_graph.errors import SandboxError, UsageError

CONNECT_SECONDS = 10.0
_CALL_SECONDS = 90.0
_TICK = 0.5
_CANNOT_IMPORT = ("ModuleNotFoundError(", "ImportError(", "AttributeError(")


class Lost(Exception):
    """No reply came, so it is not known what became of the call."""


class Link:
    def __init__(self, address: str, closed: threading.Event) -> None:
        self.address, self._closed = address, closed
        self._workers: dict[str, int] = {}
        self._listed = float("-inf")
        try:
            import distributed
        except ImportError as error:
            raise UsageError(
                "--scheduler needs Dask. Install it: pip install 'aspire-graph[dask]'"
            ) from error
        example = "Give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786."
        if not address.strip():  # Dask would start a cluster of its own.
            raise UsageError(f"--scheduler is empty. {example}")
        connect: Any = distributed.Client
        try:
            self._client = connect(
                address, timeout=CONNECT_SECONDS, set_as_default=False, name="aspire-graph"
            )
        except (ValueError, TypeError) as error:
            raise UsageError(f'--scheduler "{address}" cannot be used: {error}. {example}') from error
        except Exception as error:
            raise SandboxError(
                f"No Dask scheduler answered at {address}: {error}. "
                "Check the address, and that it runs the same version of Dask as this machine."
            ) from error

    def workers(self) -> dict[str, int]:
        """Each worker's address, and its number of threads."""
        if time.monotonic() - self._listed > _TICK:
            try:
                self._workers = self._wait(lambda: self._client.nthreads(asynchronous=True), None)
            except Lost as lost:
                raise SandboxError(
                    f"The Dask scheduler at {self.address} no longer answers: {lost}. Restart it, and resume."
                ) from lost
            self._listed = time.monotonic()
        return self._workers

    def call(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Any:
        def start() -> Any:
            return self._client.run(function, *arguments, workers=[worker], asynchronous=True)

        return self._wait(start, worker)[worker]

    def _wait(self, start: Callable[[], Any], worker: str | None) -> Any:
        async def work() -> Any:
            return await start()

        self._refuse_if_closed()
        future = asyncio.run_coroutine_threadsafe(work(), self._client.loop.asyncio_loop)
        deadline = time.monotonic() + (_CALL_SECONDS if worker else 3 * CONNECT_SECONDS)
        try:
            while not concurrent.futures.wait([future], _TICK).done:
                self._refuse_if_closed()
                # The scheduler knows of a death at once, and yet goes on dialling the dead worker.
                if worker and worker not in self.workers():
                    raise Lost("it left the cluster")
                if time.monotonic() > deadline:
                    raise Lost("no reply came in time")
        finally:
            future.cancel()
        try:
            return future.result()
        except (Exception, concurrent.futures.CancelledError) as error:
            # What a worker raises while it unpickles a call comes back as text in a plain Exception.
            if isinstance(error, ImportError) or str(error).startswith(_CANNOT_IMPORT):
                raise ImportError(str(error)) from error
            raise Lost(f"{type(error).__name__}: {error}".rstrip(". :")) from error

    def _refuse_if_closed(self) -> None:
        if self._closed.is_set():
            raise SandboxError("The sandbox is closed.")

    def close(self) -> None:
        self._client.close()
