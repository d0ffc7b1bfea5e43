"""What a lab needs of a sandbox, wherever its trials run."""

from collections.abc import Callable
from typing import Any, Protocol, Self

from aspire_graph.sandbox.levels import Level
from aspire_graph.sandbox.watch import Message
from aspire_graph.worker.protocol import ProcessJob, WorkerRequest


class Sandbox(Protocol):
    """Runs trials of one suite's agent. It starts on first use, and any thread may use or close it."""

    fallback_reason: str | None
    """Why `auto` did not get namespaces."""
    fresh_reason: str | None
    """Why every trial loads the agent anew."""

    @property
    def level(self) -> Level: ...

    def run(
        self,
        job: ProcessJob,
        *,
        on_event: Callable[[Message], None],
        answer: Callable[[WorkerRequest], Any],
        fresh: bool = False,
    ) -> None:
        """Run one trial. `on_event` gets each event as it comes, and last of all exactly one end."""

    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
