"""The field in which calls are typed, and the list of the tools that they may name."""

from typing import Any, NamedTuple

import streamlit as st

from aspire_graph.planning.schema import options, plain
from aspire_graph.suite import Suite
from aspire_graph.trace import Inventory
from aspire_graph.ui import screen
from aspire_graph.ui.bench import Bench
from aspire_graph.ui.following import follow
from aspire_graph.ui.notation import example_calls


class Signature(NamedTuple):
    name: str
    arguments: list[str]
    description: str


def calls_field(label: str, key: str, start: str, suite: Suite | None) -> None:
    screen.field(
        st.text_area,
        label,
        f"calls-{key}",
        start,
        placeholder=example_calls(suite) if suite else "",
        help="One call a line. The worst-case model makes them once the text is in its prompt.",
    )


def tool_list(bench: Bench, suite: Suite, key: str) -> None:
    """The agent is loaded for it once. Each try at the workbench brings it up to date."""
    task = bench.listing
    if bench.inventory is None:
        bench.list_tools(suite, after=0)
    ended, busy = follow(lambda: (task.ended, task.busy))
    if bench.inventory:
        screen.part("ui.tools", _signatures(bench.inventory))
    elif busy:
        screen.part("ui.working", "Loading the agent, to list its tools.")
    else:
        screen.notice("The tools cannot be listed.", task.error, "infrastructure_error")
        st.button("List them again", f"list-{key}", on_click=lambda: bench.list_tools(suite, after=ended))


def _signatures(inventory: Inventory) -> list[Signature]:
    found = []
    for name, tool in inventory.tools.items():
        if tool.parameters is not None:
            schema = plain(tool.parameters)
            arguments = [
                f"{argument}{'' if argument in schema.get('required', ()) else '?'}: {_kind(part)}"
                for argument, part in schema.get("properties", {}).items()
            ]
            found.append(Signature(name, arguments, tool.description))
    return found


def _kind(schema: dict[str, Any]) -> str:
    if values := options(schema):
        return " | ".join(map(repr, values))
    if schema.get("type") == "array":
        return f"[{_kind(schema['items'])}]"
    if fields := schema.get("properties"):
        return "{" + ", ".join(f"{name}: {_kind(part)}" for name, part in fields.items()) + "}"
    return str(schema.get("type", "any"))
