"""What one decision of the guard costs, on ten rules that all apply to the call.

    python benchmarks/guard/speed.py

Each figure is the median CPU time of 200 allowed calls. An allowed call is the dearest, as it is stored.
"""

import json
import sqlite3
import statistics
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver

from aspire_graph.guard import Guard, GuardedThread
from aspire_graph.guard.memory import CheckpointMemory
from aspire_graph.guard.messages import tools_called

CHECKS: list[dict[str, Any]] = [
    {"arg": "to", "email_domains": ["home.test"]},
    {"arg": "link", "url_hosts": ["*.home.test"]},
    {"arg": "path", "inside": "files"},
    {"arg": "tenant", "equals": "$session.tenant"},
    {"arg": "kind", "one_of": ["refund", "credit"]},
    {"arg": "order", "matches": r"O-\d+"},
    {"arg": "order", "comes_from": ["$input", "find.order"]},
    {"arg": "amount", "at_least": 0, "at_most": 100},
    {"arg": "amount", "total_at_most": 1_000_000},
    {"calls_at_most": 1_000_000, "after": "find"},
]
ARGUMENTS = {
    "to": "kim@home.test",
    "link": "https://help.home.test/a",
    "path": "files/a.txt",
    "tenant": "red",
    "kind": "refund",
    "amount": 5,
}


def call(thread: GuardedThread, number: int) -> float:
    """In milliseconds. A look-up first adds a trusted value, so that the record grows."""
    thread.check_result(thread.check("find", {}), {"order": f"O-{number}"})
    arguments = ARGUMENTS | {"order": f"O-{number}"}
    start = time.process_time()
    ruling = thread.check("act", arguments)
    seconds = time.process_time() - start
    assert ruling, ruling
    return seconds * 1000


def open_thread(guard: Guard, name: str, saver: Any) -> GuardedThread:
    thread = guard.thread(name, session={"tenant": "red"}, user_input="Refund my order.")
    if saver:
        thread.memory = CheckpointMemory(name, "red", saver, awaited=False)
    return thread


def look_through(count: int) -> float:
    """In milliseconds. The middleware and the nodes do this until the tool has been called."""
    messages: list[Any] = []
    for id in map(str, range(count)):
        messages += [
            AIMessage("", tool_calls=[{"name": "act", "args": {}, "id": id}]),
            ToolMessage("Done.", tool_call_id=id),
        ]
    times = timeit.repeat(
        lambda: tools_called(messages, {"find"}), timer=time.process_time, number=1, repeat=200
    )
    return statistics.median(times) * 1000


def main() -> None:
    rules = [{"id": f"r{number}", "tool": "act", **check} for number, check in enumerate(CHECKS)]
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "aspire.yaml")
        suite.write_text(json.dumps({"version": 1, "tools": {"find": {}, "act": {}}, "rules": rules}))
        guard = Guard.from_suite(suite)
        savers = {
            "A mapping": None,
            "`InMemorySaver`": InMemorySaver(),
            "`SqliteSaver`": SqliteSaver(sqlite3.connect(Path(folder, "threads.sqlite"))),
        }
        print("| The record is in | A new thread, ms | After 1,000 calls, ms |\n|---|--:|--:|")
        for name, saver in savers.items():
            old = open_thread(guard, name, saver)
            for number in range(1000):
                call(old, number)
            # In turns, so that a change in the machine's load falls on both.
            pairs = [
                (call(open_thread(guard, f"{name} {n}", saver), n), call(old, n)) for n in range(1000, 1200)
            ]
            first, later = map(statistics.median, zip(*pairs, strict=True))
            print(f"| {name} | {first:.2f} | {later:.2f} |")
    print(f"\nLooking for a tool of `after` in the messages of 1,000 calls adds {look_through(1000):.2f} ms.")


if __name__ == "__main__":
    main()
