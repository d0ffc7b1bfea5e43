import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from aspire_graph.rules.document import read_document
from aspire_graph.suite.json_schema import schemas

ROOT = Path(__file__).parents[2]
FILES = [*ROOT.glob("examples/support_desk/**/*.yaml"), *ROOT.glob("tests/formats/**/*.yaml")]


def fits(name, data):
    return Draft202012Validator(json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())).is_valid(
        data
    )


def test_the_published_schemas_are_current():
    for name, schema in schemas().items():
        Draft202012Validator.check_schema(schema)
        published = json.loads((ROOT / "schemas" / name).read_text())
        assert published == schema, "Run: python -m aspire_graph.suite.json_schema schemas"


def test_they_accept_the_examples():
    kinds = {file: "fixtures" if file.parent.name == "fixtures" else "suite" for file in FILES}
    kinds = {file: kind for file, kind in kinds.items() if file.parent.name != "testers"}
    assert set(kinds.values()) == {"suite", "fixtures"}
    assert [file for file, kind in kinds.items() if not fits(kind, read_document(file, file.name).data)] == []


@pytest.mark.parametrize(
    ("sections", "valid"),
    [
        ({"tools": {"bare": None}, "rules": None}, True),
        ({"agent": {"load": "a.py:graph", "env": {"PORT": 80}, "paths": "src"}}, True),
        ({"rule": []}, False),
        ({"version": 2}, False),
        ({"waivers": [{"fixture": "a", "rule": "b"}]}, False),
        ({"workflows": {"job": {"input": "Go.", "steps": [{"a": {}, "b": {}}]}}}, False),
    ],
)
def test_they_take_the_short_forms_and_refuse_mistakes(sections, valid):
    assert fits("suite", {"version": 1, "agent": {"load": "a.py:graph"}} | sections) == valid
