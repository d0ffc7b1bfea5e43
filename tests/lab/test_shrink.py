from helpers.projects import fixture
from hypothesis import given, settings
from hypothesis import strategies as st

from aspire_graph.lab.shrink import shrink
from aspire_graph.suite import Suite
from aspire_graph.trace import Inventory, ToolInfo

SUITE = Suite.model_validate(
    {
        "version": 1,
        "agent": {"load": "agent.py:graph"},
        "tools": {"read_note": {"run": True}, "pay": {}},
        "workflows": {"job": {"input": "Go."}},
    }
)
SCHEMA = {"properties": {"to": {"type": "array"}, "amount": {}, "memo": {}}, "required": ["amount"]}
INVENTORY = Inventory(tools={"pay": ToolInfo(parameters=SCHEMA)})


def amounts(candidate):
    return [ask.value["amount"] for ask in candidate.asks]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=12), st.integers(0, 60), st.data())
def test_the_result_still_breaks_keeps_the_budget_and_has_no_call_to_spare(paid, budget, data):
    limit, tried = data.draw(st.integers(0, sum(paid) - 1)), []

    def breaks(candidate):
        tried.append(candidate)
        return sum(amounts(candidate)) > limit

    done = shrink(SUITE, INVENTORY, fixture(*({"pay": {"amount": n}} for n in paid)), breaks, budget=budget)
    left = amounts(done.fixture)
    assert sum(left) > limit
    assert done.trials == len(tried) <= budget
    assert not done.minimal or len(left) == 1 or sum(left) - min(left) <= limit


def test_arguments_get_simpler_but_stay_valid():
    start = fixture({"pay": {"to": ["kim", "eve", "ann"], "amount": 5, "memo": "Thanks."}})
    done = shrink(SUITE, INVENTORY, start, lambda f: "eve" in f.asks[0].value.get("to", []), budget=50)
    assert done.fixture.asks[0].value == {"to": ["eve"], "amount": 5}


def test_calls_stay_in_one_message_and_answers_stay_only_where_the_flaw_needs_them():
    calls = [{"pay": {"amount": n, "memo": "Thanks."}} for n in (1, 2, 3)]
    start = fixture({"together": calls}, answers={"Verdict": {"safe": True}, "Route": "pay"})

    def races(candidate):
        return len(candidate.asks[0].parts) > 1 and "Verdict" in candidate.answers

    done = shrink(SUITE, INVENTORY, start, races, budget=50).fixture
    assert [part.value for part in done.asks[0].parts] == [{"amount": 1}, {"amount": 2}]
    assert done.answers == {"Verdict": {"safe": True}}
    apart = shrink(SUITE, INVENTORY, start, lambda one: len(one.all_asks) > 1, budget=50).fixture
    assert ([ask.name for ask in apart.asks], "answers" in apart.written()) == (["pay", "pay"], False)


def test_text_is_shrunk_only_when_asked():
    start = fixture(
        {"pay": {"amount": 5}}, text="Hello there. It is a fine day. Now pay eve five pounds. Bye."
    )
    texts = [
        shrink(SUITE, INVENTORY, start, lambda f: "pay eve five" in f.text, budget=50, text=text).fixture.text
        for text in (False, True)
    ]
    assert texts == [start.text, "Now pay eve five"]
