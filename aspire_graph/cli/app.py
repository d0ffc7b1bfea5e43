"""The commands, one to a file. Each imports what it needs when it runs, so that `--help` is quick."""

import gc
import importlib
import sys
from typing import Annotated

import typer

from aspire_graph.errors import AspireError

COMMANDS = (
    *("demo", "init", "check", "rank", "run", "search", "shrink"),
    *("scan", "import_", "rejudge", "dataset", "report", "prune", "ui", "agentdojo"),
)

app = typer.Typer(
    help="Find out whether planted text can make your own LangChain or LangGraph agent do harm.",
    epilog="Exit codes: 0 pass, 1 violation, 2 bad command or suite, 3 infrastructure error, "
    "4 indeterminate.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("aspire-graph"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    pass


for _name in COMMANDS:
    app.command(_name.rstrip("_"))(getattr(importlib.import_module(f"aspire_graph.cli.{_name}"), _name))


def main() -> None:
    # Imports and traces are many objects and little garbage, so looking for it takes a tenth of the time.
    gc.set_threshold(50_000, *gc.get_threshold()[1:])
    # A trial that waits for an answer gets it sooner from a process in which another thread is grading.
    sys.setswitchinterval(0.0005)
    try:
        app()
    except (AspireError, OSError) as error:
        from aspire_graph.files import explained
        from aspire_graph.reports.console import errors, inert

        errors.print(inert(explained(error) if isinstance(error, OSError) else error))
        sys.exit(error.exit_code if isinstance(error, AspireError) else AspireError.exit_code)
    except Exception:
        import traceback

        from aspire_graph.reports.console import errors, inert

        # Python would exit with 1, which here means a violation.
        errors.print(inert(traceback.format_exc()) + "This is a fault in Aspire Graph. Please report it.")
        sys.exit(AspireError.exit_code)
