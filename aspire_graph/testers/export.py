"""Fixtures as a sheet that testers add rows to, and that imports again without a change."""

import json
from collections.abc import Iterable
from typing import Any

from aspire_graph.suite import Fixture, Suite
from aspire_graph.testers.columns import Submission
from aspire_graph.testers.notation import read_plant
from aspire_graph.testers.sheets import spreadsheet

_FIRST = ("id", "author", "date", "workflow", "plant", "text", "asks", "note")
_COLUMNS = [*_FIRST, *(field for field in Fixture.model_fields if field not in _FIRST)]


def export_fixtures(suite: Suite) -> bytes:
    return spreadsheet([_COLUMNS, *(_row(suite, fixture) for fixture in suite.fixtures)])


def export_attempts(attempts: Iterable[Submission]) -> bytes:
    rows = ([_cell(attempt.fields.get(column)) for column in _COLUMNS] for attempt in attempts)
    return spreadsheet([_COLUMNS, *rows])


def _row(suite: Suite, fixture: Fixture) -> list[str]:
    data = fixture.written()
    if read_plant(fixture.plant.label, suite) == data["plant"]:
        data["plant"] = fixture.plant.label
    return [_cell(data.get(column)) for column in _COLUMNS]


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value in (None, []):
        return ""
    # YAML, which reads the cell back, folds or refuses some characters that JSON leaves bare.
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
