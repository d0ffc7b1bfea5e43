"""What a result keeps of its suite, so that it can be read where there is no suite."""

import os
import shlex
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from aspire_graph.redaction import LEFT_OUT, without_credentials
from aspire_graph.suite import Fixture, Place, Suite


class RecordLine(BaseModel):
    file: str
    """Relative to the repository."""
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class SuiteRecord(BaseModel):
    file: str
    """Relative to the repository."""
    written: dict[str, Any]
    """The suite as loaded, without its fixtures and the values of `agent.env`."""
    rules: dict[str, RecordLine]
    workflows: dict[str, RecordLine]
    fixtures: dict[str, RecordLine]
    """Of every fixture that was loaded, also those that were not run."""
    command: str
    """Runs the suite again, from the folder in which this run was started."""

    def restored(self, fixtures: list[Fixture]) -> Suite:
        """Good for reading and judging. It cannot run an agent."""
        return Suite.model_validate(self.written).model_copy(update={"fixtures": fixtures})

    def replay(self, fixture_id: str) -> str:
        return f"{self.command} --only {fixture_id}"


def record_suite(suite: Suite, model: str) -> SuiteRecord:
    root = repository_of(suite.folder)

    def line(place: Place) -> RecordLine:
        return RecordLine(
            file=Path(os.path.relpath(suite.folder / place.file, root)).as_posix(), line=place.line
        )

    written = suite.model_dump(mode="json", exclude_unset=True, exclude={"fixtures"})
    written["agent"] = {key: _without_keys(key, value) for key, value in written["agent"].items()}
    path = os.path.relpath(suite.path)
    words = ["aspire-graph", "run"] if path == "aspire.yaml" else ["aspire-graph", "run", path]
    words += ["--model", "live"] if model == "live" else []
    words += ["--fixtures", str(suite.fixtures_from)] if suite.fixtures_from else []
    return SuiteRecord(
        file=line(suite.place()).file,
        written=written,
        rules={rule.id: line(suite.place("rules", n)) for n, rule in enumerate(suite.rules)},
        workflows={name: line(suite.place("workflows", name)) for name in suite.workflows},
        fixtures={one.id: line(suite.place("fixtures", n)) for n, one in enumerate(suite.fixtures)},
        command=shlex.join(words),
    )


def repository_of(folder: Path) -> Path:
    """The checkout that holds a folder. Without one, the working folder, or else the folder itself."""
    here = Path.cwd().resolve()
    checkout = next((one for one in (folder, *folder.parents) if (one / ".git").exists()), None)
    return checkout or (here if folder.is_relative_to(here) else folder)


def _without_keys(key: str, value: Any) -> Any:
    if key == "env":
        return dict.fromkeys(value, LEFT_OUT)
    return without_credentials(value) if key in ("configurable", "context") else value
