"""How trials are run, and the checks on what a caller gives."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import get_args

from aspire_graph.errors import UsageError
from aspire_graph.grading.results import ModelKind
from aspire_graph.lab import Caps, Lab
from aspire_graph.lab.folder import latest_run
from aspire_graph.lab.predicates import TrustedPredicates
from aspire_graph.suite import Suite

AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class RunOptions:
    out: Path
    jobs: int = 2
    model: ModelKind = "worst-case"
    caps: Caps | None = None
    repeats: int = 1
    scheduler: str | None = None
    resume: bool = False
    trusted_predicates: TrustedPredicates | None = None
    live_variants: bool = False
    variants: bool = True
    """False runs each fixture only as it is written, which proves no pass."""

    def __post_init__(self) -> None:
        require_counts(repeats=self.repeats, jobs=self.jobs)
        if self.model not in get_args(ModelKind):
            raise UsageError(f'model is {self.model!r}. Give "worst-case" or "live".')
        if self.live_variants and self.model != "live":
            raise UsageError(
                "The worst-case model always runs the variants. Use --live-variants with --model live."
            )

    def open_lab(self, suite: Suite, marker: str) -> Lab:
        """`marker` is the file by which `resume` knows the runs of this command."""
        run_id = latest_run(self.out, marker) if self.resume else None
        options = {name: value for name, value in vars(self).items() if name != "resume"}
        return Lab(suite, run_id=run_id, exclusive=True, **options)


def optional_path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)


def require_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and (type(count) is not int or count < 1):
            raise UsageError(f"{name} is {count!r}. Give a whole number, 1 or more.")
