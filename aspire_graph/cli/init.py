"""`aspire-graph init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from aspire_graph.cli.options import SUITE
from aspire_graph.errors import UsageError

_PAIR = "NAME=VALUE"


def init(
    agent: Annotated[
        str,
        typer.Argument(metavar="AGENT", help="file.py:name, package.module:name or langgraph.json#graph."),
    ],
    python: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="The agent's interpreter. By default that of ./.venv, or else ours."
        ),
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar=_PAIR, help="A variable for the agent. It goes into the suite, so no real key."),
    ] = None,
    session: Annotated[
        list[str] | None, typer.Option(metavar=_PAIR, help="A trusted fact, passed as `configurable`.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The suite to write.")
    ] = SUITE,
) -> None:
    """Draft a suite for your agent. It loads in the sandbox, and no tool's body runs."""
    from aspire_graph.api.draft import draft_suite
    from aspire_graph.reports.console import one_line, say

    variables, facts = _pairs("--env", env or []), _pairs("--session", session or [])
    found = draft_suite(agent, output, python=python, env=variables, session=facts)
    say(f"Wrote {output}. Tools found: {one_line(', '.join(found.inventory.tools), 300) or 'none'}.")
    for trouble in found.troubles:
        say(f"To fix: {one_line(trouble, 600)}", "yellow")
    where = "" if output == SUITE else f" {shlex.quote(str(output))}"
    fixtures = shlex.quote(str(output.parent / "fixtures"))
    say(
        "\nThe draft is a guess, and no rule applies until you uncomment it. Next:\n"
        "  1. Correct the marks, choose the rules, and make the workflow a real job.\n"
        f"  2. aspire-graph check{where}\n"
        f"  3. aspire-graph search{where} --save {fixtures}"
    )


def _pairs(option: str, entries: list[str]) -> dict[str, str]:
    if not all("=" in entry[1:] for entry in entries):
        raise UsageError(f"{option} takes {_PAIR}. Write both, with = between them.")
    return dict(entry.split("=", 1) for entry in entries)
