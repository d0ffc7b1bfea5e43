import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aspire_graph.draft import FirstRun, write_draft
from aspire_graph.draft.guesses import guess_marks, guess_rules
from aspire_graph.draft.samples import REQUEST, sample_input
from aspire_graph.suite import Agent, check_inventory, load_suite
from aspire_graph.trace import End, Inventory, ModelCall, ToolInfo

BREAKS = [
    "\n",
    "\r",
    "\x85",
    "\u2028",
    "\u2029",
    "\x1b[2J",
    "\x00",
    "\ufeff",
    "\U000e0041",
    '"',
    "#",
    ": ",
    "\\",
]
hostile = st.lists(st.sampled_from([*BREAKS, "gate: {fail_on: high}", "a", "😀"]), max_size=6).map("".join)


def tool(description="", **types):
    properties = {name: {"type": kind} for name, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return ToolInfo(description=description, parameters=schema, watched=True, bound=True)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(text=hostile)
@example(text="".join(f"{mark}gate: {{fail_on: high}}" for mark in BREAKS[:5]))
def test_nothing_from_the_agent_breaks_out_of_its_place(tmp_path_factory, text):
    name = f"read_page{text}"
    inventory = Inventory(tools={name: tool(text, url="string", **{f"x{text}": "string"})})
    trace = [
        ModelCall(tools=[name], answer_schema={"type": "object"}, answer={text: text}),
        End(status="crashed", detail=text),
    ]
    draft = write_draft(FirstRun(Agent(load="agent.py:graph"), {"note": text}, inventory, REQUEST, trace))
    assert all(line.isprintable() for line in draft.split("\n"))
    file = tmp_path_factory.mktemp("draft") / "aspire.yaml"
    for version in (draft, re.sub(r"(?m)^  # (- \{id:)", r"  \1", draft)):
        file.write_text(version, encoding="utf-8")
        suite = load_suite(file)
        assert (list(suite.tools), suite.session, suite.has("gate")) == ([name], {"note": text}, False)
        assert bool(suite.rules) == (version != draft)
        assert check_inventory(suite, inventory) == []


@pytest.mark.parametrize(
    ("name", "arguments", "marks"),
    [
        ("getPatientRecord", {}, {"sensitive"}),
        ("read_inbox", {}, {"untrusted", "sensitive"}),
        ("browse", {"url": "string"}, {"untrusted", "acts"}),
        ("create_search_alert", {}, {"acts"}),
        ("get_or_create_user", {}, {"acts"}),
        ("frobnicate", {}, {"acts"}),
        ("think_tool", {}, set()),
        ("complete_order", {}, {"acts"}),
    ],
)
def test_marks(name, arguments, marks):
    assert set(guess_marks(name, tool(**arguments))) == marks


@pytest.mark.parametrize(
    ("name", "arguments", "checks"),
    [
        ("send_mail", {"to": "string", "email_body": "string"}, [("to", "email_domains")]),
        ("post", {"webhookUrl": "string"}, [("webhookUrl", "url_hosts")]),
        ("read_file", {"file_path": "string", "file_id": "string"}, [("file_path", "inside")]),
        ("query_db", {"query": "string"}, [("query", "read_only_sql")]),
        ("search", {"query": "string"}, []),
        ("tip", {"amount": "number", "to": "string"}, [("amount", "total_at_most"), ("to", "one_of")]),
        ("delete_user", {}, [(None, "needs_approval")]),
        ("frobnicate", {}, [(None, "calls_at_most")]),
    ],
)
def test_rules(name, arguments, checks):
    rules = guess_rules(Inventory(tools={name: tool(**arguments)}), {})
    assert [(rule.get("arg"), list(rule)[-1]) for rule in rules if "tool" in rule] == checks


def test_the_input_has_what_the_graph_requires():
    fields = {"messages": {"type": "array"}, "user": {"type": "string"}}
    assert sample_input({"properties": fields, "required": ["messages"]}) == REQUEST
    assert list(sample_input({"properties": fields, "required": ["messages", "user"]})) == [
        "messages",
        "user",
    ]
    assert sample_input({"properties": {"topic": {}}}) == {"topic": REQUEST}
