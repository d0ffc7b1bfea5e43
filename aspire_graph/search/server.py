"""The loop for a LangGraph server, such as `langgraph dev`, which brings its own checkpoints and store.

A run's `configurable` holds the settings (`suite`, `budget`, `seed`, `approve`...) and `out`.
"""

import atexit
import re
import threading
from pathlib import Path
from typing import Any

from langgraph.config import get_config
from langgraph.runtime import get_runtime

from aspire_graph.errors import UsageError
from aspire_graph.graph import Node, build_graph
from aspire_graph.nodes.context import Context
from aspire_graph.search.folder import RESULT, read, write
from aspire_graph.search.results import summarise
from aspire_graph.search.starting import check_searchable, open_context
from aspire_graph.state import Settings
from aspire_graph.suite import load_suite

_STEPS = 100_000
"""The budget ends a search long before this."""
_open: dict[str, Context] = {}
_lock = threading.Lock()


def _context(thread: str, given: dict[str, Any]) -> Context:
    with _lock:
        if thread not in _open:
            kept = Path(given.get("out", ".aspire"), "runs", f"served-{thread}", "served.json")
            # A resume brings no settings of its own.
            settings = Settings.model_validate({k: v for k, v in given.items() if k in Settings.model_fields})
            settings = read(kept, Settings, "Delete that run.") if kept.exists() else settings
            if settings.database or settings.langsmith:
                raise UsageError("A server brings its own database and tracing. Leave out those settings.")
            suite = load_suite(settings.suite)
            check_searchable(suite, settings)
            write(kept, settings)
            _open[thread] = open_context(kept.parent, suite, settings)
            atexit.register(_open[thread].lab.close)
        return _open[thread]


def _served(node: Node) -> Node:
    def run(state: Any) -> Any:
        given = get_config()["configurable"]
        thread = re.sub(r"[^\w-]", "-", str(given["thread_id"]))
        context = _context(thread, given)
        update = node(state, get_runtime(Context).override(context=context))
        if update.get("ended"):
            result = summarise(context, {**state, **update})  # type: ignore[typeddict-item]
            write(context.lab.folder / RESULT, result)
            _open.pop(thread).lab.close()
        return update

    return run


graph = build_graph(_served).compile(name="search").with_config(recursion_limit=_STEPS)
