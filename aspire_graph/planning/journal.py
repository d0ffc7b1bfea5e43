"""A search's rounds on disk: what each tried and found, and the threat graph after it."""

import json
from pathlib import Path
from typing import Any

from aspire_graph.errors import AspireError, NewerFormat
from aspire_graph.files import write_atomic
from aspire_graph.planning.skeleton import Round


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "rounds"

    def write(self, done: Round, graph: dict[str, Any]) -> None:
        """Round 0 is recon. Writing a round again gives the same files."""
        write_atomic(self._folder / f"{done.number:04}.graph.json", json.dumps({"format": 1, "graph": graph}))
        write_atomic(self._folder / f"{done.number:04}.json", json.dumps({"format": 1, **done.written()}))

    def round(self, number: int) -> Round:
        return Round.model_validate(self._read(f"{number:04}.json"))

    def graph(self, number: int) -> dict[str, Any]:
        return dict(self._read(f"{number:04}.graph.json")["graph"])

    def _read(self, name: str) -> Any:
        try:
            data = json.loads((self._folder / name).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            raise AspireError(f"{self._folder / name}: is missing or damaged. Start a new search.") from None
        if data.get("format", 1) > 1:
            raise NewerFormat(self._folder / name, data["format"])
        return data
