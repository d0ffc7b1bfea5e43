"""The files of a search's folder that say what it is and what came of it."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from aspire_graph.errors import NewerFormat, UsageError
from aspire_graph.files import write_atomic

FORMAT = 1
SETTINGS, RESULT, STOPPED, PAUSE = "settings.json", "search.json", "stopped.json", "pause"
_Model = TypeVar("_Model", bound=BaseModel)


def require_format(place: object, found: Any) -> None:
    if isinstance(found, int) and found > FORMAT:
        raise NewerFormat(place, found, FORMAT)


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
