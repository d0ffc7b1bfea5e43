"""Store a run's result, and open it again where there is no agent, suite or key."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from aspire_graph.errors import UsageError
from aspire_graph.files import require_format, write_atomic
from aspire_graph.gate.results import RunResult
from aspire_graph.lab.ledger import read_trace
from aspire_graph.suite import Suite
from aspire_graph.trace import Trace

RESULTS_FILE = "results.json"


@dataclass(frozen=True)
class SavedRun:
    result: RunResult
    file: Path
    folder: Path | None
    """Where the traces are. None for a `--json` file that was moved away from them."""

    @cached_property
    def suite(self) -> Suite:
        """As it was loaded, with the fixtures that were run. It cannot run an agent."""
        try:
            return self.result.suite.restored([one.fixture for one in self.result.fixtures])
        except ValidationError as error:
            raise _damaged(self.file, error) from None

    def trace_file(self, name: str) -> Path | None:
        """`name` is the `trace` of a trial, control or story."""
        return self.folder and file_inside(self.folder, name)

    def trace(self, name: str) -> Trace:
        """Empty where the trace was not kept."""
        file = self.trace_file(name)
        if file is None:
            return []
        # A newer trace may have events that would be skipped here as damage.
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            require_format(file, json.loads(file.read_bytes().rstrip().rpartition(b"\n")[2])["format"])
        return read_trace(file)


def file_inside(folder: Path, name: str) -> Path | None:
    """The file that a stored result names. It cannot point outside its folder."""
    with suppress(OSError, ValueError):
        file = (folder / name).resolve()
        if file.is_relative_to(folder.resolve()) and file.is_file():
            return file
    return None


def result_json(result: RunResult) -> str:
    # Pydantic's own writer refuses half a surrogate pair, which an agent's text may hold.
    return json.dumps(result.model_dump(mode="json"), indent=2) + "\n"


def save_run(result: RunResult, folder: Path) -> None:
    write_atomic(folder / RESULTS_FILE, result_json(result))


def saved_runs(out: Path) -> list[Path]:
    """The folders of the finished runs under an `--out` folder, the newest first."""
    files = [*out.glob(f"runs/*/{RESULTS_FILE}")] or [*out.glob(f"*/{RESULTS_FILE}")]
    # A download from CI resets the times of files. A run's id starts with its own.
    files.sort(key=lambda file: (file.parent.name[:15], file.stat().st_mtime_ns), reverse=True)
    return [file.parent for file in files]


def open_run(path: Path) -> SavedRun:
    """Open a run's folder, the newest run of an `--out` folder, or a `--json` file. Raises UsageError."""
    file = results_file(Path(path))
    if file.is_dir():
        raise UsageError(
            f"{path} holds no finished run. Name a run's folder, an --out folder or a --json file."
        )
    try:
        data = json.loads(file.read_bytes())
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{file}: this is not JSON, or it is cut short. Run the gate again.") from None
    if isinstance(data, dict):
        require_format(file, data.get("format"))
    if not isinstance(data, dict) or not {"format", "gate"} <= data.keys():
        raise UsageError(f"{file}: this is not the result of a run. Name one that `aspire-graph run` wrote.")
    try:
        result = RunResult.model_validate(data)
    except ValidationError as error:
        raise _damaged(file, error) from None
    return SavedRun(result, file, _traces_folder(file, result.run_id))


def runs_at(path: Path) -> list[Path]:
    """The runs at or under a path, the newest first. `open_run` takes each."""
    if (path.is_file() and path.suffix == ".json") or (path / RESULTS_FILE).is_file():
        return [path]
    return saved_runs(path) or saved_runs(path / ".aspire")


def results_file(path: Path) -> Path:
    """The file that `open_run` reads for a path, or the path itself if there is none."""
    return runs[0] / RESULTS_FILE if path.is_dir() and (runs := runs_at(path)) else path


def _traces_folder(file: Path, run_id: str) -> Path | None:
    if file.name == RESULTS_FILE and (file.parent / "traces").is_dir():
        return file.parent
    beside = [*file.parent.glob("runs/*"), *file.parent.glob("*/runs/*"), *Path(".aspire").glob("runs/*")]
    return next((folder for folder in beside if folder.name == run_id), None)


def _damaged(file: Path, error: ValidationError) -> UsageError:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    return UsageError(f"{file}: this result is damaged ({where}: {first['msg']}). Run the gate again.")
