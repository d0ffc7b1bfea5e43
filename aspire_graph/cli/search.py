"""`aspire-graph search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from aspire_graph.cli import options
from aspire_graph.cli.options import OUT, SUITE, Jobs, Json, Out, SuitePath
from aspire_graph.errors import UsageError

if TYPE_CHECKING:
    from aspire_graph.search import Search, SearchResult

_INTERRUPTED = 130


def search(
    suite: SuitePath = SUITE,
    budget: Annotated[
        int | None,
        typer.Option(metavar="TRIALS", min=1, help="The most trials, all counted.  [default: 400]"),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Settles ties in the order.  [default: 0]")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each finding here as a fixture.")
    ] = None,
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
    resume: Annotated[bool, typer.Option("--resume", help="Go on with this suite's latest search.")] = False,
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="With --resume: the search to go on with.")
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
    out: Out = OUT,
    jobs: Jobs = 2,
    scheduler: options.Scheduler = None,
) -> None:
    """Look for ways in which planted text makes the agent break a rule, and shrink each to a fixture."""
    from aspire_graph.reports.console import errors
    from aspire_graph.reports.destinations import clear_reports, write_report
    from aspire_graph.reports.search import print_bounds, print_search
    from aspire_graph.search import Search, Settings
    from aspire_graph.search.folder import as_json
    from aspire_graph.search.session import check_searchable
    from aspire_graph.search.spending import bounds
    from aspire_graph.suite import load_suite

    if memory and no_memory:
        raise UsageError("--memory and --no-memory contradict each other. Give one of them.")
    if run and not resume:
        raise UsageError("--run names a search to go on with. Add --resume.")
    if database is not None and not database.strip():
        raise UsageError("--database is empty. Write postgresql://USER@HOST:PORT/NAME.")
    if dry_run and resume:
        raise UsageError("--dry-run counts the calls of a whole search. Leave out --resume.")
    if planner is not None and not planner.strip():
        raise UsageError("--planner names no model. Give one such as google_genai:gemini-flash-latest.")
    if memory:
        _require_memory(memory)
    clear_reports({"json": json}, {"--memory": memory, "--save": save, "--out": out})
    chosen: dict[str, Any] = {"budget": budget, "seed": seed, "save": save, "model": model, "memory": memory}
    chosen |= {"approve": approve or None, "remember": False if no_memory else None}
    chosen |= {"planner": planner, "repeats": repeats, "scheduler": scheduler, "langsmith": langsmith}
    chosen |= {"max_calls": max_calls, "max_tokens": max_tokens, "per_minute": per_minute}
    given = {name: value for name, value in chosen.items() if value is not None}
    settings = Settings.model_validate({"suite": suite, "database": database, **given})
    if dry_run:
        loaded = load_suite(suite)
        check_searchable(loaded, settings)
        return print_bounds(bounds(loaded, settings), settings)
    if resume:
        session = _resumed(Search.open(out, run or _latest(suite, out), jobs=jobs, database=database), given)
    else:
        session = Search.start(settings, out, jobs=jobs)
    with session:
        result = _drive(session)
        if json:
            write_report("json", json, as_json(result))
        print_search(result, session.settings, session.folder)
    if session.unsent:
        errors.print(f"LangSmith lacks some of this search, as {session.unsent}. {_how_to_resume(session)}")
    raise typer.Exit(result.exit_code)


def _require_memory(file: Path) -> None:
    """SQLite would add our tables to anybody's database, and takes a file of one byte for an empty one."""
    import sqlite3
    from contextlib import closing

    if not file.exists() or (file.is_file() and not file.stat().st_size):
        return
    cause = "it is not a memory file of Aspire Graph"
    if file.is_file():
        try:
            with closing(sqlite3.connect(file, timeout=60)) as database:
                if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'aspire_format'").fetchone():
                    return
        except sqlite3.Error as error:
            cause = str(error)
    raise UsageError(f"{file}: cannot be used as memory ({cause}). Name another file with --memory.")


def _drive(session: "Search") -> "SearchResult":
    from aspire_graph.cli.approve import ask_for_review
    from aspire_graph.lab import SpendingStopped
    from aspire_graph.reports.console import errors
    from aspire_graph.reports.search import following

    try:
        while True:
            with following(session.settings.budget) as show:
                status = session.run(on_step=show)
            if not (status.waiting and ask_for_review(session, status)):
                break
    except SpendingStopped:
        if so_far := session.stopped():
            return so_far
        raise
    except KeyboardInterrupt:
        errors.print(f"\nInterrupted. {_how_to_resume(session)}")
        raise typer.Exit(_INTERRUPTED) from None
    if (result := session.result()) is None:
        errors.print(f"Paused. {_how_to_resume(session)}")
        raise typer.Exit(1 if session.findings() or status.findings else 4)
    return result


def _latest(suite: Path, out: Path) -> str:
    from aspire_graph.search import Search
    from aspire_graph.suite import load_suite

    if not (found := Search.under(out, load_suite(suite).path)):
        raise UsageError(
            f"{out}: holds no search of {suite} to resume. Leave out --resume, or name its --out."
        )
    return found[0]


def _resumed(session: "Search", given: dict[str, Any]) -> "Search":
    from aspire_graph.state import ADJUSTABLE

    try:
        for name, value in given.items():
            began = getattr(session.settings, name)
            if name not in ADJUSTABLE and began != (value.absolute() if isinstance(value, Path) else value):
                option = "--no-memory" if name == "remember" else f"--{name}"
                was = (
                    f"without {option}"
                    if began is None or isinstance(began, bool)
                    else f"with {option} {began}"
                )
                raise UsageError(
                    f"Search {session.run_id} began {was}. Leave the option out, or start a new search."
                )
        if changes := {name: given[name] for name in ADJUSTABLE if name in given}:
            session.adjust(**changes)
        # Even the result of a finished search must not be passed off as that of a changed agent.
        session.context()
    except BaseException:
        session.close()
        raise
    return session


def _how_to_resume(session: "Search") -> str:
    return f"To go on, run the same command with: --resume --run {session.run_id}"
