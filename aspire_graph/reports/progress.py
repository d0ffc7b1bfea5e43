"""Progress on a terminal. Elsewhere, such as in a CI log, it prints nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

from aspire_graph.reports.console import errors


@contextmanager
def counting(what: str) -> Iterator[Callable[..., None]]:
    """Gives a function of how many are done, of how many, and optionally of what is under way."""
    columns = (SpinnerColumn(), TextColumn(what), BarColumn(), MofNCompleteColumn())
    doing = TextColumn("{task.description}")
    with Progress(*columns, doing, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, doing="": bar.update(task, completed=done, total=total, description=doing)
