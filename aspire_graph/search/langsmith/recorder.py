"""Notes a search's rounds, nodes, planner calls and trials in an outbox in its folder.

The outbox is what makes one trace of a search that was resumed, and what an outage leaves for later.
"""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, LLMResult

from aspire_graph.files import FORMAT, require_format
from aspire_graph.grading.results import Judged
from aspire_graph.search.langsmith.masking import Masker
from aspire_graph.search.langsmith.sender import OUTBOX, Sender, entries
from aspire_graph.search.langsmith.spans import Span, moment, span
from aspire_graph.search.results import SearchResult
from aspire_graph.state import Settings
from aspire_graph.suite import Fixture, Suite
from aspire_graph.trace import Trace

_SHOWN_SETTINGS = {"model", "budget", "seed", "planner", "repeats"}
_SHOWN_OUTCOME = {
    "outcome",
    "reason",
    "blocked_by",
    "stopped_at",
    "broken_rules",
    "task_completed",
    "attempts",
}
_SHOWN_RESULT = {"outcome", "reason", "trials", "rounds", "ended", "not_reached", "usage"}


class Recorder(BaseCallbackHandler):
    """As a callback of the loop, it hears of each call that a planner makes to its model."""

    def __init__(self, folder: Path, suite: Suite, settings: Settings) -> None:
        self._file, self._masker = folder / OUTBOX, Masker(suite)
        self._lock = threading.RLock()
        self._open: list[Span] = []
        """The search, then the round and the node under way."""
        self._noted: set[str] = set()
        self._calls: dict[UUID, Span] = {}
        self._problem: str | None = None
        self._read_back()
        self._first: dict[str, Any] = {
            "inputs": {"search": folder.name, **settings.model_dump(include=_SHOWN_SETTINGS)},
            "session_name": os.environ.get("LANGSMITH_PROJECT") or "aspire-graph",
        }
        self._sender = Sender(folder, self._masker)

    def close(self) -> str | None:
        """Why the trace is not whole, if it is not."""
        return self._sender.close() or self._problem

    @contextmanager
    def node(self, name: str, round: int) -> Iterator[dict[str, Any]]:
        """Yields the node's outputs, to be filled in."""
        if not self._open:
            self._push("search", **self._first)
        within = [] if name == "recon" else [f"round {round}"]
        self._close_to(1 + len(within), error="The search was killed here.")
        if [one["name"] for one in self._open[1:]] != within:
            self._close_to(1)
            for label in within:
                self._push(label)
        self._push(name)
        outputs: dict[str, Any] = {}
        try:
            yield outputs
        except BaseException as error:
            self._close_to(1 + len(within), error=f"{type(error).__name__}: {error}")
            raise
        self._close_to(1 + len(within), outputs=outputs)

    def end(self, result: SearchResult) -> None:
        if self._open:
            self._close_to(1)
            outputs = result.model_dump(mode="json", include=_SHOWN_RESULT)
            outputs["findings"] = [finding.fixture.written() for finding in result.findings]
            done = {**self._open.pop(), "end_time": moment(time.time()), "outputs": outputs}
            self._note("close", done, outcome=result.outcome)

    def trial(self, workflow: str, judged: Judged, trace: Trace, fixture: Fixture | None) -> None:
        """The lab's listener. The sandbox has no network, so it cannot report its trials itself."""
        with self._lock:
            if judged.trace in self._noted or not self._open:
                return
            self._noted.add(judged.trace)
            times = [event.time for event in trace if event.time] or [time.time()]
            done = span(
                self._open[-1],
                f"{'trial' if fixture else 'control'} of {workflow}",
                min(times),
                end_time=moment(max(times)),
                inputs={"detector": judged.detector, **(fixture.written() if fixture else {})},
                outputs=judged.model_dump(mode="json", include=_SHOWN_OUTCOME),
                error=judged.reason if judged.outcome == "infrastructure_error" else None,
            )
            self._note("whole", done, trace=judged.trace, outcome=judged.outcome)

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: UUID, **kwargs: Any
    ) -> None:
        inputs = {"messages": convert_to_openai_messages(messages[0])}
        self._calls[run_id] = span(self._open[-1], "planner", time.time(), "llm", inputs=inputs)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        replies = [one.message for one in response.generations[0] if isinstance(one, ChatGeneration)]
        usage = next((getattr(reply, "usage_metadata", None) for reply in replies), None)
        self._called(
            run_id, outputs={"messages": convert_to_openai_messages(replies), "usage_metadata": usage}
        )

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **kwargs: Any) -> None:
        self._called(run_id, error=f"{type(error).__name__}: {error}")

    def _called(self, run_id: UUID, **fields: Any) -> None:
        self._note("whole", {**self._calls.pop(run_id), "end_time": moment(time.time()), **fields})

    def _push(self, name: str, **fields: Any) -> None:
        parent = self._open[-1] if self._open else None
        self._open.append(span(parent, name, time.time(), **{"inputs": {}, **fields}))
        self._note("open", self._open[-1])

    def _close_to(self, depth: int, **fields: Any) -> None:
        while len(self._open) > depth:
            self._note("close", {**self._open.pop(), "end_time": moment(time.time()), **fields})

    def _note(self, step: str, noted: Span, **more: str) -> None:
        # The sender masks all that it sends. This keeps a key that a provider's error quotes off the disk.
        error = {"error": self._masker.text(noted["error"])} if noted.get("error") else {}
        line = json.dumps({"format": FORMAT, "step": step, "span": {**noted, **error}, **more}, default=str)
        try:
            # The first newline ends any line that a kill or a full disk cut short.
            with self._lock, self._file.open("a") as file:
                file.write(f"\n{line}\n")
        except OSError as failure:
            self._problem = f"its outbox cannot be written ({failure.strerror})"

    def _read_back(self) -> None:
        with suppress(OSError), self._file.open("rb") as file:
            for entry in (entry for line in file for entry in entries([line])):
                require_format(self._file, entry["format"])
                self._noted.add(entry.get("trace", ""))
                if entry["step"] == "open":
                    self._open.append(entry["span"])
                elif entry["step"] == "close":
                    self._open = [one for one in self._open if one["id"] != entry["span"]["id"]]
