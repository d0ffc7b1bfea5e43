"""`init`: draft a suite for an agent, or add what is new in the agent to its suite."""

import codecs
import os
import stat
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aspire_graph.draft import (
    FirstRun,
    RecordedWork,
    Update,
    plan_update,
    read_export,
    recorded_work,
    survey,
    write_draft,
)
from aspire_graph.errors import UsageError
from aspire_graph.files import write_atomic
from aspire_graph.rules.document import Document, plain_value
from aspire_graph.rules.problems import without_place
from aspire_graph.rules.shape import build
from aspire_graph.suite import Suite, SuiteError, load_suite
from aspire_graph.suite.fixture_files import other_suites

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}


def draft_suite(
    agent: str,
    output: Path,
    *,
    python: str | None,
    env: dict[str, str],
    session: dict[str, str],
    paths: Sequence[Path] = (),
    unset: Sequence[str] = (),
    limits: dict[str, str] | None = None,
    allow: Sequence[str] = (),
    traces: Path | None = None,
) -> tuple[FirstRun, RecordedWork | None]:
    """Write the draft to a new file. Gives what was seen of the agent, and what was taken from `traces`."""
    taken = UsageError(
        f"{output} exists, and init never overwrites. Add what is new with `aspire-graph init --update`, "
        "or name another file with --output."
    )
    if os.path.lexists(output):
        raise taken
    if not output.parent.is_dir():
        raise UsageError(f"{output}: there is no folder {output.parent}. Make it, or name another file.")
    conversations = read_export(traces) if traces else None
    settings = {
        "version": 1,
        "agent": _given(
            {**_agent(agent, python, paths, output.parent.resolve()), "env": env, "unset": [*unset]}
        ),
        "session": session,
        "limits": {name: plain_value(value) for name, value in (limits or {}).items()},
        "sandbox": _given({"allow": [*allow]}),
        "fixtures_folder": f"fixtures-{output.stem}" if other_suites(output.absolute()) else None,
    }
    try:
        suite = build(Suite, _given(settings), Document(output.name))
    except SuiteError as error:
        raise UsageError("\n".join(map(without_place, error.problems))) from None
    suite.locate(output.absolute(), Document(output.name), [])
    found = survey(suite)
    work = recorded_work(conversations, found.inventory) if conversations else None
    if work and not work.workflows:
        raise UsageError(f"{traces}: no trace fits {agent}. {work.summary} Export this graph's own traces.")
    draft = write_draft(found, work)
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(draft)
    except FileExistsError:
        raise taken from None
    return found, work


def update_suite(path: Path, *, traces: Path | None = None) -> Update:
    """Add new tools, commented rules for them, and new kinds of job from `traces`. Nothing else changes."""
    conversations = read_export(traces) if traces else []
    suite = load_suite(path)
    raw, mode = suite.path.read_bytes(), stat.S_IMODE(suite.path.stat().st_mode)
    mark, encoding = next(item for item in _BYTE_ORDER_MARKS.items() if raw.startswith(item[0]))
    text = raw.removeprefix(mark).decode(encoding)
    update = plan_update(suite, text, conversations)
    if suite.path.read_bytes() != raw:
        raise UsageError(f"{path} was edited while the agent ran, so it was left alone. Update it again.")
    if update.text != text:
        write_atomic(suite.path, mark + update.text.encode(encoding))
        suite.path.chmod(mode)
    return update


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}


def _likely_python() -> str | None:
    """That of a virtualenv in the working folder, or else of the active environment if that is not ours."""
    for python in (".venv/bin/python", "venv/bin/python"):
        if os.path.isfile(python):
            return python
    conda = os.environ.get("CONDA_DEFAULT_ENV") != "base" and os.environ.get("CONDA_PREFIX")
    active = os.environ.get("VIRTUAL_ENV") or conda
    # Its path holds on this machine alone, so the suite names whichever `python` is first on PATH.
    return "python" if active and os.path.realpath(active) != os.path.realpath(sys.prefix) else None


def _agent(load: str, python: str | None, paths: Sequence[Path], folder: Path) -> dict[str, Any]:
    """The command's paths start at the working folder, and a suite's at the suite."""
    source, mark, name = load.partition("#") if ".json" in load else load.rpartition(":")
    if source.endswith((".py", ".json")):
        if not os.path.isfile(source):
            raise UsageError(f"{source}: there is no such file. Check the path.")
        load = f"{os.path.relpath(source, folder)}{mark}{name}"
    python = python or _likely_python()
    if python is not None and "/" in python and not (os.path.isabs(python) or python.startswith("~")):
        python = os.path.relpath(python, folder)
    if missing := [path for path in paths if not path.is_dir()]:
        raise UsageError(f"--path {missing[0]}: there is no such folder. Check the path.")
    if folder != Path.cwd() and not Path(source).resolve().is_relative_to(folder):
        paths = [Path(), *paths]
    return {"load": load, "python": python, "paths": [os.path.relpath(path, folder) for path in paths]}
