"""`aspire-graph ui`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aspire_graph.cli.demo import FOLDER
from aspire_graph.cli.options import OUT, SUITE, Jobs
from aspire_graph.errors import UsageError

if TYPE_CHECKING:
    from aspire_graph.ui.workspace import Workspace

_LOOPBACK = "127.0.0.1"


def ui(
    suite: Annotated[
        Path | None,
        typer.Argument(
            metavar="[SUITE]",
            help="The suite, its folder, or results to read.  [default: aspire.yaml, or else the example]",
        ),
    ] = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8501,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"Where searches and runs are.  [default: {OUT}]")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here. Whoever reaches it can run the agent.")
    ] = _LOOPBACK,
    jobs: Jobs = 2,
) -> None:
    """Watch and steer a search, read the evidence, and try texts by hand, in the browser."""
    from aspire_graph.reports.cases import near
    from aspire_graph.reports.console import errors, say
    from aspire_graph.ui.server import address_of, is_loopback, listen, serve

    with listen(host, port) as listener, open_workspace(suite, out, jobs) as workspace:
        if not is_loopback(listener):
            errors.print("warning: there is no login, so whoever reaches this address can run the agent.")
        if workspace.example:
            say(f"There is no aspire.yaml here, so this is the example, in {near(workspace.example)}/.")
            say(f"Your edits are kept. For the commands in the docs, first: cd {near(workspace.example)}")
        what = near(workspace.suite_path) if workspace.suite_path else f"{near(workspace.out)}, read only"
        ready = f"Open {address_of(listener)} for {what}. Ctrl-C stops it."
        serve(workspace, listener, host, lambda: say(ready))


def open_workspace(path: Path | None, out: Path | None, jobs: int) -> "Workspace":
    from aspire_graph.api.demo import working_example
    from aspire_graph.suite import load_suite
    from aspire_graph.ui.workspace import Workspace, holds_results

    if out and out.exists() and not out.is_dir():
        raise UsageError(f"{out}: is a file. Give --out a folder.")
    if path is None and not _holds_suite(Path()):
        # Searches and saved fixtures are written beside the suite, so the installed one is never used.
        folder = working_example(FOLDER)
        return Workspace(load_suite(folder).path, out or folder / OUT, jobs=jobs, example=folder.absolute())
    if path and not _holds_suite(path) and holds_results(path):
        if out:
            raise UsageError(f"{path}: holds results, which are only read. Leave out --out.")
        return Workspace(None, path)
    if path and path.suffix == ".json" and not path.exists():
        raise UsageError(f"{path}: there is no such file. Name the folder that holds the results.")
    if (
        path
        and not _holds_suite(path)
        and any((path / name).is_dir() for name in ("runs", "traces", "rounds"))
    ):
        raise UsageError(
            f"{path}: its results are missing. Copy the whole --out folder, or run the gate again."
        )
    return Workspace(load_suite(path or Path()).path, out or OUT, jobs=jobs)


def _holds_suite(folder: Path) -> bool:
    return (folder / SUITE).exists() or (folder / SUITE.with_suffix(".yml")).exists()
