"""The files that report options name. Only an earlier report, or an empty file, is ever replaced.

A command calls `clear_reports` before its work and `write_report` after it.
"""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from aspire_graph.errors import UsageError
from aspire_graph.files import write_atomic
from aspire_graph.report_recognition import is_report
from aspire_graph.reports.console import defused_json

_STORED_RESULTS = ("results.json", "search.json")
_MOST_LINKS = 40


def clear_reports(reports: Mapping[str, Path | None], others: Mapping[str, Path | None] = {}) -> None:
    """Refuse a file that a report may not replace. Then remove the earlier reports, so that CI cannot take
    one for the result of a command that failed. After a refusal, no file has been touched.

    `reports` are by option, without the dashes. `others` are the command's other paths, by what a message
    should call them.
    """
    files = {f"--{name}": file for name, file in reports.items() if file}
    taken = {_real(path): what for what, path in others.items() if path}
    for option, file in files.items():
        with _explained(file):
            if other := _clash(file, taken):
                raise UsageError(f"{file} is both {other} and {option}. Give {option} another file.")
            taken[_real(file)] = option
            _require_replaceable(option, file)
    replaced = [file for option, file in files.items() if not _is_stream(option, file)]
    for file in replaced:
        with _explained(file):
            _real(file).parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=_real(file).parent).close()
    for file in replaced:
        with _explained(file):
            if file.exists() and file.stat().st_size:
                _real(file).unlink(missing_ok=True)


def write_report(name: str, file: Path | None, content: str | bytes) -> None:
    """`name` is the option's, without the dashes. `file` is None where the option was not given."""
    if file is None:
        return
    option, data = f"--{name}", content.encode() if isinstance(content, str) else content
    # The work may have taken hours, in which something else may have been put there.
    _require_replaceable(option, file)
    if not _is_stream(option, file):
        write_atomic(_real(file), data)
        return
    if name in ("json", "sarif"):  # It may go to a CI log. The other formats are written inert.
        data = defused_json(data.decode()).encode()
    # Opening a redirected /dev/stdout anew would let the terminal's text overwrite the report.
    descriptor = _descriptor(file)
    with open(file if descriptor is None else os.dup(descriptor), "ab") as stream:
        stream.write(data)


def _require_replaceable(option: str, file: Path) -> None:
    if _is_stream(option, file):
        if (descriptor := _descriptor(file)) is not None:
            os.write(descriptor, b"")  # This fails if it is open only for reading.
        return
    try:
        size = file.stat().st_size
    except FileNotFoundError:
        return
    real = _real(file)
    if not file.is_file():
        what = "a folder" if file.is_dir() else "not a regular file"
        raise UsageError(f"{file} is {what}, and {option} writes a file. Give {option} the name of a file.")
    if real.name in _STORED_RESULTS and _is_run_folder(real.parent):
        raise UsageError(
            f"{file} is the stored result of a run, which {option} would replace. "
            f"Give {option} a file outside that run's folder."
        )
    if size and not is_report(file):
        link = f" (a link to {real})" if file.is_symlink() else ""
        raise UsageError(
            f"{file}{link} is not an earlier Aspire Graph report, so {option} will not overwrite it. "
            f"{option} takes the file to write: give it a new name, or delete this file if it is not needed."
        )


def _clash(file: Path, taken: Mapping[Path, str]) -> str | None:
    """What else the command uses this file for."""
    real = _real(file)
    if real in taken or real.is_dir():
        return taken.get(real)
    return next((f"a folder above {what}" for path, what in taken.items() if real in path.parents), None)


def _is_run_folder(folder: Path) -> bool:
    return (folder / "traces").is_dir() and (folder / "sources.json").is_file()


def _is_stream(option: str, file: Path) -> bool:
    """Whether the report is added to what is there, as with /dev/stdout or a pipe."""
    # GitHub makes this file anew for each step, and all of the step's commands add to it.
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if option == "--markdown" and summary and _real(Path(summary)) == _real(file) and file.is_file():
        return True
    return file.is_fifo() or file.is_char_device() or _descriptor(file) is not None


def _descriptor(file: Path) -> int | None:
    """The number behind a name such as /dev/stdout, where that is redirected to a file or a socket."""
    if not (file.is_file() or file.is_socket()):
        return None
    for _ in range(_MOST_LINKS):
        name = str(_real(file.parent) / file.name)
        if found := re.fullmatch(rf"/(?:dev|proc/{os.getpid()})/fd/(\d+)", name):
            return int(found[1])
        if not file.is_symlink():
            break
        file = file.parent / file.readlink()
    return None


def _real(path: Path) -> Path:
    # Before Python 3.13, Path.resolve raises RuntimeError on a loop of links.
    return Path(os.path.realpath(path))


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{file} cannot be written: {error.strerror}. Name another file.") from error
