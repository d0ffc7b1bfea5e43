"""The files of a search's folder that say what it is and what came of it."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from aspire_graph.errors import UsageError
from aspire_graph.files import require_format, write_atomic
from aspire_graph.state import Settings

SETTINGS, RESULT, STOPPED, PAUSE = "settings.json", "search.json", "stopped.json", "pause"
_Model = TypeVar("_Model", bound=BaseModel)


def as_json(model: BaseModel) -> str:
    # Pydantic's own writer refuses half a surrogate pair, which an agent's text may hold.
    return json.dumps(model.model_dump(mode="json"), indent=2) + "\n"


def write(file: Path, model: BaseModel) -> None:
    write_atomic(file, as_json(model))


def read(file: Path, kind: type[_Model], cure: str) -> _Model:
    try:
        data = json.loads(file.read_bytes())
        require_format(file, data["format"])
        return kind.model_validate(data)
    except (OSError, ValueError, LookupError, TypeError):
        raise UsageError(f"{file}: is damaged. {cure}") from None


def settings_in(folder: Path) -> Settings:
    return read(folder / SETTINGS, Settings, "Delete that run.")


def searches_under(out: Path, suite: Path | None = None) -> list[str]:
    """The ids of the searches in an output folder, or of those of one suite, the latest first."""
    files = sorted(out.glob(f"runs/*/{SETTINGS}"), key=lambda file: file.stat().st_mtime_ns, reverse=True)
    return [file.parent.name for file in files if suite is None or _may_be_of(file.parent, suite)]


def _may_be_of(folder: Path, suite: Path) -> bool:
    """Settings that cannot be read are kept in the list, so that an older search is not resumed instead."""
    try:
        return settings_in(folder).suite.resolve() == suite.resolve()
    except UsageError:
        return True
