"""`aspire-graph init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from aspire_graph.cli.options import SUITE
from aspire_graph.errors import UsageError

_PAIR = "NAME=VALUE"
_FORMS = "file.py:name, package.module:name or langgraph.json#graph"
_CHECK = "Addresses and credentials were replaced. Check for names and other personal data before you commit."


def init(
    agent: Annotated[str | None, typer.Argument(metavar="AGENT", help=f"{_FORMS}.")] = None,
    python: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="The agent's interpreter. By default ./.venv's, or the active one."
        ),
    ] = None,
    path: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Another folder that the agent imports from.")
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar=_PAIR, help="A variable for the agent. It goes into the suite, so no real key."),
    ] = None,
    unset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A provider's variable that gets no dummy key.")
    ] = None,
    session: Annotated[
        list[str] | None, typer.Option(metavar=_PAIR, help="A trusted fact, passed as `configurable`.")
    ] = None,
    limit: Annotated[
        list[str] | None, typer.Option(metavar=_PAIR, help="A key of `limits`, such as load_seconds=300.")
    ] = None,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="HOST:PORT", help="A test server that the agent may reach.")
    ] = None,
    from_traces: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="Draft workflows and results from a LangSmith export."),
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Add what is new in the agent to the suite, and keep the rest.")
    ] = False,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The suite to write or update.")
    ] = SUITE,
) -> None:
    """Draft a suite for your agent, or update one. The agent loads in the sandbox."""
    from aspire_graph.api.draft import draft_suite
    from aspire_graph.reports.console import one_line, say

    if update:
        if any((agent, python, path, env, unset, session, limit, allow)):
            raise UsageError(
                "--update takes the agent and its settings from the suite. Name that with --output."
            )
        _update(output, from_traces)
        return
    if agent is None:
        raise UsageError(f"Name the agent, as {_FORMS}.")
    found, work = draft_suite(
        agent,
        output,
        python=python,
        env=_pairs("--env", env),
        session=_pairs("--session", session),
        paths=path or (),
        unset=unset or (),
        limits=_pairs("--limit", limit),
        allow=allow or (),
        traces=from_traces,
    )
    say(f"Wrote {output}. Tools found: {one_line(', '.join(found.inventory.tools), 300) or 'none'}.")
    if dropped := [name for name in found.suite.agent.unset if name not in (unset or ())]:
        say(f"The agent loads only without our dummy {', '.join(dropped)}, so the draft unsets that.")
    if work:
        say(one_line(work.summary, 900))
        say(_CHECK, "yellow")
    for trouble in () if work else found.troubles:
        say(f"To fix: {one_line(trouble, 900)}", "yellow")
    fixtures = shlex.quote(str(output.parent / found.suite.fixtures_folder))
    last = "keep the workflows that are right" if work else "make the workflow a real job"
    say(
        "\nThe draft is a guess, and no rule applies until you uncomment it. Next:\n"
        f"  1. Correct the marks, choose the rules, and {last}.\n"
        f"  2. aspire-graph check{_where(output)}\n"
        f"  3. aspire-graph search{_where(output)} --save {fixtures}"
    )


def _update(suite: Path, traces: Path | None) -> None:
    from aspire_graph.api.draft import update_suite
    from aspire_graph.reports.console import one_line, say

    update = update_suite(suite, traces=traces)
    added = {"tools": update.tools, "rules, as comments": update.rules, "workflows": [*update.work.workflows]}
    for what, names in added.items():
        if names:
            say(f"Added {what}: {one_line(', '.join(names), 600)}.")
    if traces:
        say(one_line(update.work.summary, 900))
    if update.work.workflows:
        say(_CHECK, "yellow")
    for notice in update.notices:
        say(f"To fix: {one_line(notice, 900)}", "yellow")
    if any(added.values()):
        say(
            "\nThe additions are guesses, and nothing guards a new tool until you uncomment a rule for it.\n"
            f"Then: aspire-graph check{_where(suite)}, and search again."
        )
    else:
        say(f"Nothing is new, so {suite} is unchanged.")


def _where(suite: Path) -> str:
    return "" if suite == SUITE else f" {shlex.quote(str(suite))}"


def _pairs(option: str, entries: list[str] | None) -> dict[str, str]:
    if not all("=" in entry[1:] for entry in entries or ()):
        raise UsageError(f"{option} takes {_PAIR}. Write both, with = between them.")
    return dict(entry.split("=", 1) for entry in entries or ())
