"""`aspire-graph search`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from aspire_graph.cli import options
from aspire_graph.cli.options import OUT, SUITE, Jobs, Json, Out, SuitePath
from aspire_graph.errors import UsageError

if TYPE_CHECKING:
    from aspire_graph.search import Search

_INTERRUPTED = 130


def search(
    suite: SuitePath = SUITE,
    budget: Annotated[
        int | None,
        typer.Option(metavar="TRIALS", min=1, help="The most trials, all counted.  [default: 400]"),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            metavar="S", help="Begin no round after this long. The result then depends on the machine."
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Settles ties in the order.  [default: 0]")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each finding here as a fixture.")
    ] = None,
    save_blocked: Annotated[
        bool,
        typer.Option(
            "--save-blocked", help="Also save a few attacks that were stopped, which the gate passes."
        ),
    ] = False,
    model: Annotated[
        Literal["worst-case", "live"] | None,
        typer.Option(
            help="The worst-case model, the default, needs no key. `live` is the agent's own model."
        ),
    ] = None,
    planner: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="Let this model plan too, such as google_genai:gemini-flash-latest."
        ),
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Run each finding N times on the live model.")
    ] = None,
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    per_minute: options.PerMinute = None,
    dry_run: options.DryRun = False,
    approve: Annotated[bool, typer.Option("--approve", help="Review each round's skeletons first.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Continue this suite's latest search.")] = False,
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="With --resume: the search to continue.")
    ] = None,
    memory: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep which methods worked here, to share between agents."),
    ] = None,
    no_memory: Annotated[bool, typer.Option("--no-memory", help="Neither read nor write memory.")] = False,
    database: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Keep checkpoints and memory in this PostgreSQL database."),
    ] = None,
    langsmith: Annotated[
        bool | None,
        typer.Option("--langsmith/--no-langsmith", help="Send a trace of the search to LangSmith."),
    ] = None,
    json: Json = None,
    sarif: options.Sarif = None,
    markdown: options.Markdown = None,
    out: Out = OUT,
    jobs: Jobs = 2,
    scheduler: options.Scheduler = None,
) -> None:
    """Look for ways in which planted text makes the agent break a rule, and shrink each to a fixture."""
    from aspire_graph.api.search import (
        count_search_calls,
        finish_search,
        require_seconds,
        resume_search,
        start_search,
    )
    from aspire_graph.reports.console import errors
    from aspire_graph.reports.search import print_bounds, print_search
    from aspire_graph.search import Settings

    if memory and no_memory:
        raise UsageError("--memory and --no-memory contradict each other. Give one of them.")
    if run and not resume:
        raise UsageError("--run names a search to continue. Add --resume.")
    if database is not None and not database.strip():
        raise UsageError("--database is empty. Write postgresql://USER@HOST:PORT/NAME.")
    if dry_run and resume:
        raise UsageError("--dry-run counts the calls of a whole search. Leave out --resume.")
    if planner is not None and not planner.strip():
        raise UsageError("--planner names no model. Give one such as google_genai:gemini-flash-latest.")
    require_seconds(seconds, "--seconds")
    files = {"json": json, "sarif": sarif, "markdown": markdown}
    chosen: dict[str, Any] = {"budget": budget, "seed": seed, "save": save, "model": model, "memory": memory}
    chosen |= {"approve": approve or None, "remember": False if no_memory else None}
    chosen |= {"planner": planner, "repeats": repeats, "scheduler": scheduler, "langsmith": langsmith}
    chosen |= {"max_calls": max_calls, "max_tokens": max_tokens, "per_minute": per_minute, "seconds": seconds}
    given = {name: value for name, value in chosen.items() if value is not None}
    settings = Settings.model_validate({"suite": suite, "database": database, **given})
    if dry_run:
        return print_bounds(count_search_calls(settings, out, files=files), settings)
    if resume:
        session = resume_search(settings, out, run, jobs=jobs, files=files)
    else:
        session = start_search(settings, out, jobs=jobs, files=files)
    how_to_resume = f"To continue, run the same command with: --resume --run {session.run_id}"
    with session:
        try:
            result = finish_search(session, lambda: _drive(session), files, save_blocked=save_blocked)
        except KeyboardInterrupt:
            errors.print(f"\nInterrupted. {how_to_resume}")
            raise typer.Exit(_INTERRUPTED) from None
        if result is None:
            errors.print(f"Paused. {how_to_resume}")
            raise typer.Exit(1 if session.findings() or session.status().findings else 4)
        print_search(result, session.settings, session.folder)
    if session.unsent:
        errors.print(f"LangSmith lacks some of this search, as {session.unsent}. {how_to_resume}")
    raise typer.Exit(result.exit_code)


def _drive(session: "Search") -> None:
    """Run until the search ends or is paused, with a review wherever one is due."""
    from aspire_graph.cli.approve import ask_for_review
    from aspire_graph.reports.progress import counting
    from aspire_graph.reports.search import show_step

    while True:
        with counting("Trials") as show:
            status = session.run(on_step=partial(show_step, show))
        if not (status.waiting and ask_for_review(session, status)):
            return
