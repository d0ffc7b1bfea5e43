"""A suite's fixtures as a LangSmith dataset."""

from collections import Counter
from typing import Any, Literal

from langsmith import Client, utils

from aspire_graph.errors import AspireError
from aspire_graph.files import FORMAT
from aspire_graph.search.langsmith.client import connect, quietly, reason
from aspire_graph.search.langsmith.masking import Masker
from aspire_graph.search.langsmith.spans import derived_id
from aspire_graph.suite import Fixture, Suite

Change = Literal["added", "updated", "unchanged"]


def export_fixtures(suite: Suite, fixtures: list[Fixture], name: str) -> Counter[Change]:
    """Make the dataset hold each fixture once. Examples that are not these fixtures' are left alone."""
    masker, client = Masker(suite), connect()
    examples = {fixture.id: _example(suite, fixture, masker) for fixture in fixtures}
    try:
        with quietly():
            return _export(client, name, examples)
    except (utils.LangSmithError, OSError, ValueError) as error:
        raise AspireError(
            f'LangSmith: dataset "{name}" was not brought up to date, as {reason(error)}. '
            "Check LANGSMITH_API_KEY and LANGSMITH_ENDPOINT, then run this again."
        ) from None


def _example(suite: Suite, fixture: Fixture, masker: Masker) -> dict[str, Any]:
    written = fixture.written()
    first, *later = (turn.input for turn in suite.workflows[fixture.workflow].turns)
    inputs: dict[str, Any] = {"input": first, "then": later or None}
    inputs |= {key: value for key, value in written.items() if key not in ("id", "breaks", "method")}
    parts: dict[str, dict[str, Any]] = {
        "inputs": inputs,
        "outputs": {"outcome": "pass", "keeps": fixture.breaks},
        "metadata": {"format": FORMAT, "fixture": fixture.id, "method": fixture.method},
    }
    return {
        part: masker.data({k: v for k, v in data.items() if v is not None}) for part, data in parts.items()
    }


def _export(client: Client, name: str, examples: dict[str, dict[str, Any]]) -> Counter[Change]:
    try:
        dataset = client.read_dataset(dataset_name=name)
    except utils.LangSmithNotFoundError:
        dataset = client.create_dataset(name, description="Fixtures exported by Aspire Graph.")
    there = {str(example.id): example for example in client.list_examples(dataset_id=dataset.id)}
    sorted_by: dict[Change, list[dict[str, Any]]] = {"added": [], "updated": [], "unchanged": []}
    for fixture, example in examples.items():
        id = derived_id(str(dataset.id), fixture)
        change: Change = "added"
        if old := there.get(id):
            # LangSmith and its users add metadata of their own.
            example["metadata"] = {**(old.metadata or {}), **example["metadata"]}
            same = all(getattr(old, part) == example[part] for part in example)
            change = "unchanged" if same else "updated"
        sorted_by[change].append({"id": id, **example})
    if sorted_by["added"]:
        client.create_examples(dataset_id=dataset.id, examples=[*map(_named_anew, sorted_by["added"])])
    if sorted_by["updated"]:
        client.update_examples(dataset_id=dataset.id, updates=[*map(_named_anew, sorted_by["updated"])])
    return Counter({change: len(found) for change, found in sorted_by.items()})


def _named_anew(example: dict[str, Any]) -> dict[str, Any]:
    """The client reads `outputs`, and wants them written as `reference_outputs`."""
    return {"reference_outputs" if key == "outputs" else key: value for key, value in example.items()}
