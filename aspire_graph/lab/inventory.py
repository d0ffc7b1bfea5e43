"""The agent's tools, as its traces show them."""

from aspire_graph.suite import Suite, check_inventory
from aspire_graph.trace import Inventory, Trace, ending, events


def merge_inventories(traces: list[Trace]) -> Inventory:
    merged = Inventory()
    for found in (inventory for trace in traces for inventory in events(trace, Inventory)):
        kept = {name: tool for name, tool in merged.tools.items() if tool.bound}
        before = sorted({*merged.approval_before, *found.approval_before})
        code = {(one.file, one.line): one for one in (*found.code, *merged.code)}
        merged = found.model_copy(
            update={
                "tools": {**merged.tools, **found.tools, **kept},
                "approval_before": before,
                "code": [code[place] for place in sorted(code)],
                "imported": sorted({*merged.imported, *found.imported}),
                "other_method": merged.other_method or found.other_method,
            }
        )
    return merged


def check_fit(suite: Suite, traces: list[Trace]) -> list[str]:
    """Warnings about the suite, given the agent's tools. Raises SuiteError where it does not fit them."""
    if not any(events(trace, Inventory) for trace in traces):
        return []
    complete = all(ending(trace).status == "completed" for trace in traces)
    return check_inventory(suite, merge_inventories(traces), complete=complete)
