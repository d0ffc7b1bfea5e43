import re

import hypothesis
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from aspire_graph.draft import FirstRun, RecordedWork, write_draft
from aspire_graph.draft.entries import tool_entry
from aspire_graph.draft.guesses import guess_marks, guess_rules
from aspire_graph.draft.inputs import fitting_input
from aspire_graph.draft.instructions import instruction_files
from aspire_graph.draft.samples import REQUEST, sample_arguments, sample_input
from aspire_graph.suite import Suite, check_inventory, load_suite
from aspire_graph.suite.schema import misfit
from aspire_graph.trace import End, Inventory, Message, ModelCall, ToolInfo
from aspire_graph.worker.langchain.tool_facts import hints

DEEP = "deepagents.middleware.filesystem"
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


def tool(description="", origin="agent", hints=(), **types):
    properties = {name: {"type": kind} for name, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return ToolInfo(
        description=description, parameters=schema, watched=True, bound=True, origin=origin, hints=dict(hints)
    )


@hypothesis.settings(max_examples=40, deadline=None, derandomize=True)
@given(text=hostile)
@example(text="".join(f"{mark}gate: {{fail_on: high}}" for mark in BREAKS[:5]))
def test_nothing_from_the_agent_breaks_out_of_its_place(tmp_path_factory, text):
    name = f"read_page{text}"
    inventory = Inventory(tools={name: tool(text, url="string", **{f"x{text}": "string"})})
    trace = [
        ModelCall(tools=[name], answer_schema={"type": "object"}, answer={text: text}),
        End(status="crashed", detail=text),
    ]
    settings = Suite(version=1, agent={"load": "agent.py:graph"}, session={"note": text})
    steps = [{"answer": {text: text}}]
    seen = {"answers": steps, "other_routes": [steps], "other_tools": [text]}
    draft = write_draft(FirstRun(settings, inventory, REQUEST, trace, **seen))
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
        ("Done", {}, set()),
        ("ls", {"path": "string"}, {"untrusted"}),
        ("ls", {"origin": DEEP, "path": "string"}, {"untrusted", "sensitive"}),
        ("write_todos", {"origin": "langchain.agents.middleware.todo"}, set()),
        ("sql_db_query", {"query": "string"}, {"untrusted", "sensitive", "acts"}),
        ("sql_db_query_checker", {"query": "string"}, set()),
        ("terminal", {"commands": "string"}, {"untrusted", "sensitive", "acts"}),
        ("requests_get", {"url": "string"}, {"untrusted", "acts"}),
        ("frobnicate", {"hints": {"read_only": True}}, {"untrusted"}),
        ("check_out", {"hints": {"read_only": False, "open_world": True}}, {"untrusted", "acts"}),
        ("delete_all", {"hints": {"read_only": True}}, {"acts"}),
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
        ("frobnicate", {"hints": {"destructive": True}}, [(None, "needs_approval")]),
        ("sql_db_query_checker", {"query": "string"}, []),
        ("terminal", {"commands": "string"}, [("commands", "commands")]),
        ("requests_post", {"origin": "langchain_community.tools", "text": "string"}, [("text", "excludes")]),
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


def test_an_input_keeps_patterns_formats_and_examples():
    fields = {
        "order": {"type": "string", "pattern": "^ORD-[0-9]{4}$"},
        "region": {"type": "string", "examples": ["eu"]},
        "due": {"type": "string", "format": "date"},
        "mail": {"$ref": "#/$defs/Mail"},
    }
    mail = {
        "properties": {"sender": {"type": "string"}, "body": {"type": "string"}},
        "required": ["sender", "body"],
    }
    schema = {"properties": fields, "required": list(fields), "$defs": {"Mail": mail}}
    given = sample_input(schema)
    assert misfit(schema, given) is None
    assert (given["region"], given["mail"]) == ("eu", {"sender": "pat@your-company.test", "body": REQUEST})


def test_an_input_gains_what_the_agents_errors_ask_for():
    def run(given):
        try:
            given["ticket"]["from"]["email"] + given["ticket"]["body"] + given["tags"][0]
        except Exception as error:
            return [End(status="crashed", detail=f"{type(error).__name__}: {error}")]
        return [End(status="completed")]

    fields = {"ticket": {"type": "object"}, "tags": {"type": "array", "items": {"type": "string"}}}
    given, trace = fitting_input({"properties": fields}, run)
    assert trace[-1].status == "completed"
    assert given["ticket"] == {"from": {"email": "pat@your-company.test"}, "body": REQUEST}


def test_an_error_that_no_input_cures_changes_nothing():
    crash = [End(status="crashed", detail="KeyError: 'tenant'")]
    assert fitting_input({"properties": {"mail": {"type": "object"}}}, lambda given: crash)[0] == {"mail": {}}


def test_made_up_arguments_keep_the_rules_drafted_beside_them():
    arguments = sample_arguments(
        "send_mail", tool(to="string", link="string", tenant="string"), {"tenant": "red"}
    )
    assert arguments == {"to": "pat@your-company.test", "link": "https://your-site.test/", "tenant": "red"}


def test_only_a_toolkits_own_file_tools_run():
    for origin, body in ((DEEP, {"run": True}), ("agent", {"returns": "ok"})):
        entry = tool_entry("write_file", tool(origin=origin, file_path="string"), RecordedWork())
        assert entry.data == {"write_file": {**body, "acts": True}}


def test_annotations_are_read_from_either_mcp_adapter():
    nested = {"mcp": {"tool": {"annotations": {"read_only_hint": True}}}}
    assert hints(nested) == hints({"readOnlyHint": True, "destructiveHint": None}) == {"read_only": True}


def test_the_files_in_a_system_prompt_are_its_instructions(tmp_path):
    rule, other = "Never change a table that a person made.", "This project shows how to build an agent."
    (tmp_path / "skills").mkdir()
    for name, text in {"AGENTS.md": rule, "README.md": f"{rule}\n{other}", "skills/SQL.md": other}.items():
        (tmp_path / name).write_text(text)
    prompt = [Message(role="system", text=f"{rule} See ./skills/SQL.md"), Message(role="human", text=other)]
    assert instruction_files(tmp_path, [ModelCall(prompt=prompt)]) == ["AGENTS.md", "skills/SQL.md"]
