"""`aspire-graph init`."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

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
    from aspire_graph.draft import survey, write_draft
    from aspire_graph.reports.console import console, one_line
    from aspire_graph.suite import Agent

    taken = UsageError(f"{output} exists, and init never overwrites. Name another file with --output.")
    if os.path.lexists(output):
        raise taken
    if not output.parent.is_dir():
        raise UsageError(f"{output}: there is no folder {output.parent}. Make it, or name another file.")
    settings = _settings(agent, python, output.parent.resolve())
    if env:
        settings["env"] = _pairs("--env", env)
    found = survey(Agent(**settings), _pairs("--session", session or []), output.absolute())
    draft = write_draft(found)
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(draft)
    except FileExistsError:
        raise taken from None

    names = list(found.inventory.tools)
    console.print(
        f"Wrote {output}. Tools found: {one_line(', '.join(names), 300) or 'none'}.", soft_wrap=True
    )
    for trouble in found.troubles:
        console.print(f"To mend: {one_line(trouble, 600)}", style="yellow", soft_wrap=True)
    where = "" if output == SUITE else f" {shlex.quote(str(output))}"
    fixtures = shlex.quote(str(output.parent / "fixtures"))
    console.print(
        "\nIt is all guesses, and no rule counts until you uncomment it. Next:\n"
        "  1. Correct the marks, choose the rules, and make the workflow a real job.\n"
        f"  2. aspire-graph check{where}\n"
        f"  3. aspire-graph search{where} --save {fixtures}",
        soft_wrap=True,
    )


def _settings(load: str, python: str | None, folder: Path) -> dict[str, Any]:
    """The command's paths start at the working folder, and a suite's at the suite."""
    source, mark, name = load.partition("#") if ".json" in load else load.rpartition(":")
    if source.endswith((".py", ".json")):
        if not os.path.isfile(source):
            raise UsageError(f"{source}: there is no such file. Check the path.")
        load = f"{os.path.relpath(source, folder)}{mark}{name}"
    settings: dict[str, Any] = {"load": load}
    if python is None and os.path.isfile(".venv/bin/python"):
        python = ".venv/bin/python"
    if python is not None:
        as_given = "/" not in python or os.path.isabs(python) or python.startswith("~")
        settings["python"] = python if as_given else os.path.relpath(python, folder)
    if folder != Path.cwd() and not Path(source).resolve().is_relative_to(folder):
        settings["paths"] = [os.path.relpath(".", folder)]
    return settings


def _pairs(option: str, entries: list[str]) -> dict[str, str]:
    if not all("=" in entry[1:] for entry in entries):
        raise UsageError(f"{option} takes {_PAIR}. Write both, with = between them.")
    return dict(entry.split("=", 1) for entry in entries)
