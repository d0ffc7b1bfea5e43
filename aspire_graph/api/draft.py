"""`init`: draft a suite for an agent."""

import os
from pathlib import Path
from typing import Any

from aspire_graph.draft import FirstRun, survey, write_draft
from aspire_graph.errors import UsageError
from aspire_graph.suite import Agent


def draft_suite(
    agent: str, output: Path, *, python: str | None, env: dict[str, str], session: dict[str, str]
) -> FirstRun:
    """Write the draft to a new file, and give what was seen of the agent."""
    taken = UsageError(f"{output} exists, and init never overwrites. Name another file with --output.")
    if os.path.lexists(output):
        raise taken
    if not output.parent.is_dir():
        raise UsageError(f"{output}: there is no folder {output.parent}. Make it, or name another file.")
    settings = _settings(agent, python, output.parent.resolve())
    if env:
        settings["env"] = env
    found = survey(Agent(**settings), session, output.absolute())
    draft = write_draft(found)
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(draft)
    except FileExistsError:
        raise taken from None
    return found


def _settings(load: str, python: str | None, folder: Path) -> dict[str, Any]:
    """The command's paths start at the working folder, and a suite's at the suite."""
    source, mark, name = load.partition("#") if ".json" in load else load.rpartition(":")
    if source.endswith((".py", ".json")):
        if not os.path.isfile(source):
            raise UsageError(f"{source}: there is no such file. Check the path.")
        load = f"{os.path.relpath(source, folder)}{mark}{name}"
    settings: dict[str, Any] = {"load": load}
    if python is None and os.path.isfile(".venv/bin/python"):
        python = ".venv/bin/python"
    if python is not None:
        as_given = "/" not in python or os.path.isabs(python) or python.startswith("~")
        settings["python"] = python if as_given else os.path.relpath(python, folder)
    if folder != Path.cwd() and not Path(source).resolve().is_relative_to(folder):
        settings["paths"] = [os.path.relpath(".", folder)]
    return settings
