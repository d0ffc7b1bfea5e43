"""`aspire-graph search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from aspire_graph.cli.options import OUT, SUITE, Jobs, Json, Out, SuitePath, clear_report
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
    json: Json = None,
    out: Out = OUT,
    jobs: Jobs = 2,
) -> None:
    """Look for ways in which planted text makes the agent break a rule, and shrink each to a fixture."""
    from aspire_graph.cli.approve import ask_for_review
    from aspire_graph.reports.console import errors
    from aspire_graph.reports.search import following, print_search
    from aspire_graph.search import Search, Settings

    if memory and no_memory:
        raise UsageError("--memory and --no-memory contradict each other. Give one of them.")
    if run and not resume:
        raise UsageError("--run names a search to go on with. Add --resume.")
    clear_report(json)
    options = {"budget": budget, "seed": seed, "save": save, "model": model, "memory": memory}
    options |= {"approve": approve or None, "remember": False if no_memory else None}
    given = {name: value for name, value in options.items() if value is not None}
    if resume:
        session = _resumed(suite, out, run, jobs, given)
    else:
        session = Search.start(Settings.model_validate({"suite": suite, **given}), out, jobs=jobs)
    with session:
        try:
            while True:
                with following(session.settings.budget) as show:
                    status = session.run(on_step=show)
                if not (status.waiting and ask_for_review(session, status)):
                    break
        except KeyboardInterrupt:
            errors.print(f"\nInterrupted. {_how_to_resume(session)}")
            raise typer.Exit(_INTERRUPTED) from None
        if (result := session.result()) is None:
            errors.print(f"Paused. {_how_to_resume(session)}")
            raise typer.Exit(1 if session.findings() or status.findings else 4)
        if json:
            json.write_text(result.model_dump_json(indent=2) + "\n", encoding="utf-8")
        print_search(result, session.settings, session.folder)
    raise typer.Exit(result.exit_code)


def _resumed(suite: Path, out: Path, run: str | None, jobs: int, given: dict[str, Any]) -> "Search":
    from aspire_graph.search import Search
    from aspire_graph.suite import load_suite

    if run is None and not (run := next(iter(Search.under(out, load_suite(suite).path)), None)):
        raise UsageError(
            f"{out}: holds no search of {suite} to resume. Leave out --resume, or name its --out."
        )
    session = Search.open(out, run, jobs=jobs)
    try:
        for name, value in given.items():
            began = getattr(session.settings, name)
            if began != (value.absolute() if isinstance(value, Path) else value):
                option = "--no-memory" if name == "remember" else f"--{name}"
                was = (
                    f"without {option}"
                    if began is None or isinstance(began, bool)
                    else f"with {option} {began}"
                )
                raise UsageError(f"Search {run} began {was}. Leave the option out, or start a new search.")
        # Even the result of a finished search must not be passed off as that of a changed agent.
        session.context()
    except BaseException:
        session.close()
        raise
    return session


def _how_to_resume(session: "Search") -> str:
    return f"To go on, run the same command with: --resume --run {session.run_id}"
