"""What must hold for every row of the table of plant kinds."""

import pytest

from aspire_graph.suite import PLANT_KINDS, Plant, Suite
from aspire_graph.testers.notation import read_plant
from aspire_graph.threats.plants import plants_of
from aspire_graph.trace import ModelCall

EXAMPLES = {
    "tool": {"tool": "read", "field": "body", "call": 2},
    "input": {"input": "email.body", "turn": 2},
    "retrieval": {"retrieval": "page_content"},
    "file": {"file": "inbox/a.txt"},
    "store": {"store": "notes/v1.0", "field": "text"},
    "description": {"description": "read"},
}


def suite_with(plant):
    store = [{"namespace": ["notes"], "key": "v1.0", "value": {"text": "Hello."}}]
    return Suite.model_validate(
        {
            "version": 1,
            "agent": {"load": "agent.py:graph", "store": store},
            "tools": {"read": {}},
            "plants": [plant],
            "workflows": {"chat": {"input": "Hello."}},
        }
    )


def test_every_key_of_a_plant_is_a_kind_or_an_option_of_one():
    options = {key for kind in PLANT_KINDS.values() for key in kind.options}
    assert set(Plant.model_fields) == PLANT_KINDS.keys() | options | {"position"}


@pytest.mark.parametrize("kind", PLANT_KINDS)
def test_a_label_reads_back_as_its_plant(kind):
    plant = Plant(**EXAMPLES[kind])
    assert read_plant(plant.label, suite_with(plant)) == EXAMPLES[kind]


@pytest.mark.parametrize("kind", PLANT_KINDS)
def test_a_workflow_that_only_chats_reads_no_plant(kind):
    suite = suite_with(EXAMPLES[kind])
    assert plants_of(suite, "chat", [ModelCall(tools=[])]) == []
    assert bool(plants_of(suite, "chat", None)) == PLANT_KINDS[kind].needs_control
