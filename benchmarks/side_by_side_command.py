"""`aspire-graph`, noting the calls of each cheap try, which the product does not store.

    python benchmarks/side_by_side_command.py CALLS.jsonl [arguments of aspire-graph]

`side_by_side.py` starts it, with either installation's Python. `--no-cheap-tries` leaves them out.
"""

import json
import sys
from pathlib import Path
from typing import Any

from aspire_graph.cli import main

try:
    from aspire_graph.lab import Lab

    rehearse = Lab.rehearse
except ImportError:  # Release 0.1.0 has no cheap tries.
    rehearse = None


def noting(*arguments: Any, **options: Any) -> Any:
    assert rehearse
    traces = rehearse(*arguments, **options)
    for trace in filter(None, traces):
        asked = (one for one in trace if one.event == "tool_proposal" and one.origin == "ask")
        print(json.dumps([[one.tool, one.arguments] for one in asked]), file=calls)
    return traces


if __name__ == "__main__":
    if "--no-cheap-tries" in sys.argv:
        from aspire_graph.planning import agenda

        sys.argv.remove("--no-cheap-tries")
        agenda.CHEAP_TRIES = 0
    if rehearse:
        Lab.rehearse = noting
    with Path(sys.argv.pop(1)).open("w") as calls:
        main()
