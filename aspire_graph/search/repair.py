"""What a resumed search checks of its folder, so that damage never reads as a search that found nothing."""

from pathlib import Path

from aspire_graph.errors import AspireError
from aspire_graph.nodes.context import Context
from aspire_graph.search.results import SearchResult
from aspire_graph.trace import End, events


def require_checkpoints(folder: Path, rounds: int) -> None:
    """The journal is written before its checkpoint, so it may be one round ahead, and no more."""
    if (folder / "rounds" / f"{rounds + 2:04}.json").exists():
        raise AspireError(
            f"{folder}: its checkpoints are lost, or older than its rounds. Start a new search. "
            "What this one found is in its findings folder."
        )


def restore_traces(context: Context, rounds: int) -> None:
    """Run again each try whose trace is damaged, since later tries build on what it showed."""
    lab = context.lab
    for number in range(1, rounds + 1):
        for attempt in context.journal.round(number).attempts:
            if not events(lab.trace(attempt.trial), End):
                detector, live = attempt.skeleton.detector or context.detector, attempt.is_live
                model, retries = (lab.model, None) if live else (None, 0)
                coverage = attempt.coverage and not live
                lab.trial(
                    attempt.fixture,
                    detector=detector,
                    retries=retries,
                    model=model or "worst-case",
                    coverage=coverage,
                )


def require_findings(folder: Path, result: SearchResult) -> None:
    if not result.findings and any(folder.glob("findings/*.yaml")):
        raise AspireError(
            f"{folder}: its rounds lack what is in its findings folder. Gate on those fixtures, "
            "and start a new search."
        )
