"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

SUITE = Path("aspire.yaml")
OUT = Path(".aspire")

SuitePath = Annotated[Path, typer.Argument(metavar="[SUITE]", help="The suite, or the folder that holds it.")]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where traces and results go.")]
Json = Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Write the result as JSON.")]
Junit = Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Write it as JUnit XML.")]
Sarif = Annotated[Path | None, typer.Option("--sarif", metavar="FILE", help="Write it as SARIF 2.1.0.")]
Markdown = Annotated[
    Path | None, typer.Option("--markdown", metavar="FILE", help="Write a Markdown summary.")
]
Baseline = Annotated[
    Path | None, typer.Option("--baseline", metavar="FILE|DIR", help="Show what has changed since this run.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run the trials on this Dask cluster.")
]
Jobs = Annotated[int, typer.Option("--jobs", metavar="N", min=1, max=256, help="Trials to run at once.")]
Model = Annotated[
    Literal["worst-case", "live"],
    typer.Option("--model", help="The worst-case model needs no key. `live` is the agent's own model."),
]
Fixtures = Annotated[
    Path | None, typer.Option("--fixtures", metavar="DIR", help="Use these fixtures in place of the suite's.")
]
Repeats = Annotated[
    int, typer.Option("--repeats", metavar="N", min=1, help="Run each trial N times on the live model.")
]
MaxCalls = Annotated[
    int | None, typer.Option("--max-calls", metavar="N", min=1, help="Stop after N calls to real models.")
]
MaxTokens = Annotated[
    int | None, typer.Option("--max-tokens", metavar="N", min=1, help="Stop after N tokens of real models.")
]
PerMinute = Annotated[
    int | None, typer.Option("--per-minute", metavar="N", min=1, help="At most N model calls a minute.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the calls to real models, and make none.")]
