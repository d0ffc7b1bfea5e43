"""The export is what LangChain's own tracer sends to LangSmith for a real run."""

import json
from unittest import mock

import pyarrow
import pyarrow.parquet
import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langchain_core.tracers import LangChainTracer
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from langsmith import Client
from langsmith._internal._serde import dumps_json
from parts import loop

from aspire_graph.draft import FirstRun, read_export, recorded_work, write_draft
from aspire_graph.draft.pseudonyms import Pseudonyms
from aspire_graph.draft.updating import updated
from aspire_graph.errors import UsageError
from aspire_graph.suite import Suite, check_inventory, load_suite
from aspire_graph.trace import End, Inventory, ToolInfo

KEY = "sk-" + "abcdef123456" * 2


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


@tool
def read_ticket(number: int) -> dict:
    """Read a ticket."""
    return {
        "from": "Kim@maple.example",
        "body": f"See https://shop.maple.example/o/1 with {KEY}",
        "password": "pw",
    }


@tool
def send_mail(to: str) -> str:
    """Send a mail."""
    return interrupt("May I?")


INVENTORY = Inventory(
    tools={
        one.name: ToolInfo(parameters=convert_to_openai_tool(one)["function"]["parameters"], watched=True)
        for one in (read_ticket, send_mail)
    }
)
STEPS = [{"read_ticket": {"number": 7}}, {"send_mail": {"to": "person1@domain1.test"}}, {"reply": "Sent."}]


def calls(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": name}])


@pytest.fixture(scope="module")
def runs():
    found = {}

    def keep(**run):
        given = {name: value for name, value in json.loads(dumps_json(run)).items() if value is not None}
        found.setdefault(key := given.get("id") or given["run_id"], {"id": key}).update(given)

    client = mock.create_autospec(Client, instance=True)
    client.create_run = client.update_run = keep
    reading = [calls("read_ticket", number=7), calls("send_mail", to="kim@maple.example"), "Sent."]
    for thread, script in enumerate([reading, ["Hello."], reading]):
        model = Scripted(messages=iter(one if isinstance(one, str) else one.model_copy() for one in script))
        graph = loop([read_ticket, send_mail], model=model, checkpointer=InMemorySaver())
        config = {"configurable": {"thread_id": str(thread)}, "callbacks": [LangChainTracer(client=client)]}
        if "__interrupt__" in graph.invoke({"messages": [("user", "Answer ticket 7.")]}, config):
            graph.invoke(Command(resume="sent"), config)
    return list(found.values())


def exported(folder, runs, form):
    file = folder / "export"
    if form == "parquet":
        names = ("id", "parent_run_id", "run_type", "name", "start_time", "error")
        rows = [
            {name: run.get(name) for name in names}
            | {name: json.dumps(run.get(name)) for name in ("inputs", "outputs", "extra")}
            for run in runs
        ]
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    elif form == "command line":
        file.mkdir()
        for run in runs:
            line = {**run, "id": None, "run_id": run["id"], "extra": None}
            with (file / f"{run['trace_id']}.jsonl").open("a") as opened:
                print(json.dumps({**line, "custom_metadata": run["extra"]["metadata"]}), file=opened)
    else:
        kept = [run for run in runs if form == "list" or "parent_run_id" not in run]
        file.write_text(json.dumps(kept[::-1], indent=1), encoding="utf-16")
    return file


@pytest.mark.parametrize("form", ["list", "roots alone", "command line", "parquet"])
def test_every_form_of_export_gives_one_workflow_for_each_kind_of_job(tmp_path, runs, form):
    work = recorded_work(read_export(exported(tmp_path, runs, form)), INVENTORY)
    assert work.times == {"send-mail": 2, "just-reply": 1}
    assert work.workflows["send-mail"].written() == {"input": "Answer ticket 7.", "steps": STEPS}
    assert work.results["read_ticket"] == {
        "from": "person1@domain1.test",
        "body": "See https://domain2.test/o/1 with [masked]",
        "password": "[masked]",
    }


def test_the_draft_fits_the_agent_keeps_its_rules_and_warns_of_personal_data(tmp_path, runs):
    conversations = read_export(exported(tmp_path, runs, "list"))
    settings = Suite(version=1, agent={"load": "agent.py:graph"})
    first = FirstRun(settings, INVENTORY, "Hello", [End(status="completed")])
    draft = write_draft(first, recorded_work(conversations, INVENTORY))
    assert "other personal data" in " ".join(draft.replace("# ", "").split()) and "maple" not in draft
    (tmp_path / "aspire.yaml").write_text(text := draft.replace("# - {id: send", "- {id: send"))
    suite = load_suite(tmp_path)
    assert check_inventory(suite, INVENTORY) == []
    assert suite.rule("send-mail-to").email_domains == ["domain1.test"]
    assert suite.tools["read_ticket"].returns["from"] == "person1@domain1.test"
    assert updated(suite, text, INVENTORY, conversations).text == text

    (tmp_path / "aspire.yaml").write_text(text := text[: text.index("  just-reply:")])
    assert list(updated(load_suite(tmp_path), text, INVENTORY, conversations).work.workflows) == [
        "just-reply"
    ]


def test_jobs_that_the_agent_can_no_longer_do_are_counted_and_left_out(tmp_path, runs):
    fewer = Inventory(tools={"send_mail": INVENTORY.tools["send_mail"]})
    work = recorded_work(read_export(exported(tmp_path, runs, "list")), fewer)
    assert work.left_out == {"the agent was not seen to have read_ticket": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"run_type": "chain", "name": "a"}', "--full"),
        ("{}\nid,name", "export:2: this is not JSON"),
        ("PAR1", "damaged"),
    ],
)
def test_a_bad_export_says_why(tmp_path, content, message):
    (tmp_path / "export").write_text(content)
    with pytest.raises(UsageError, match=message):
        read_export(tmp_path / "export")


@pytest.mark.parametrize(
    ("value", "replaced"),
    [
        ("postgres://app:p4ss@db.corp.example:5432/x", "postgres://domain1.test:5432/x"),
        (
            "'kim@a.example' is KIM@a.example, of a.example",
            "'person1@domain1.test' is person1@domain1.test, of domain1.test",
        ),
        ("GET /a?api_key=abc123&sig=def&page=2", "GET /a?api_key=[masked]&sig=[masked]&page=2"),
        ("Authorization: Basic dXNlcjpwdw==", "Authorization: Basic [masked]"),
        ("From 10.1.2.3, call +44 20 7946 0000.", "From 192.0.2.1, call +1 202 555 0101."),
        ("From fd00::8a2e:7334 at 10:30:15", "From 2001:db8::1 at 10:30:15"),
        (
            {"Set-Cookie": "a=1", "log": "Cookie: a=1; b=2"},
            {"Set-Cookie": "[masked]", "log": "Cookie: [masked]"},
        ),
        (f"/hooks/T1/{'aB3' * 8} or pay_live_{'aB3' * 8}", "/hooks/T1/token1 or pay_live_token1"),
        ("See www.shop.example and notes.txt", "See domain1.test and notes.txt"),
        (
            {"address": {"city": "Leeds"}, "a@b.example": 1},
            {"address": {"city": "1 Example Street"}, "person1@domain1.test": 1},
        ),
    ],
)
def test_addresses_and_credentials_are_replaced(value, replaced):
    assert Pseudonyms().replace(value) == replaced
