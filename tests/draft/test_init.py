import re
import textwrap

import pytest
from typer.testing import CliRunner

from aspire_graph.cli.app import app
from aspire_graph.errors import UsageError
from aspire_graph.suite import SuiteError, load_suite

AGENT = '''
    import os
    from typing import TypedDict

    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.tools import tool
    from langgraph.graph import START, StateGraph

    REGION = os.environ["REGION"]


    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self.bind(tools=tools, **options)


    class State(TypedDict):
        question: str


    @tool
    def read_page(url: str) -> str:
        """Read a page.\\nsandbox: {allow: ["outside.test:80"]}"""
        raise SystemExit("a body ran")


    ESCALATE = {"name": "Escalate", "parameters": {"type": "object", "properties": {}}}


    def work(state, config):
        @tool
        def send_email(to: str, tenant: str) -> str:
            """Built inside a node."""
            raise SystemExit("a body ran")

        assert config["configurable"]["tenant"] == "red"
        page = read_page.invoke({"url": "https://help.test/"})
        model = Model(messages=iter([])).bind_tools([read_page, send_email, ESCALATE])
        for call in model.invoke(state["question"] + page).tool_calls:
            read_page.invoke(call)
        return {}


    graph = StateGraph(State).add_node(work).add_edge(START, "work").compile()
'''


def command(*words):
    return CliRunner().invoke(app, list(words), catch_exceptions=False)


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "agent.py").write_text(textwrap.dedent(AGENT))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("output", ["aspire.yaml", "security/suite.yaml"])
def test_a_draft_passes_check_and_nothing_else_until_it_is_edited(project, output):
    (project / "security").mkdir()
    done = command("init", "agent.py:graph", "--env", "REGION=eu", "--session", "tenant=red", "-o", output)
    assert done.exit_code == 0
    suite = load_suite(project / output)
    assert {name: tool.written() for name, tool in suite.tools.items()} == {
        "read_page": {"returns": "ok", "untrusted": True, "acts": True},
        "send_email": {"returns": "ok", "acts": True},
        "Escalate": {"inline": True, "acts": True},
    }
    assert list(suite.workflows["first-job"].input) == ["question"]
    assert not suite.sandbox.allow
    draft = (project / output).read_text()
    assert "TO FIX" not in draft
    assert command("check", output).exit_code == 0
    for name in ("run", "search"):
        with pytest.raises(SuiteError, match=r"no (fixtures|rules)"):
            command(name, output)

    (project / output).write_text(re.sub(r"# (- \{id:)", r"\1", draft))
    assert load_suite(project / output).rule("send-email-tenant").equals == "$session.tenant"


def test_an_agent_that_cannot_load_leaves_no_file(project):
    with pytest.raises(UsageError, match=r"(?s)REGION.*--env"):
        command("init", "agent.py:graph")
    assert not (project / "aspire.yaml").exists()


def test_it_never_overwrites(project):
    (project / "aspire.yaml").write_text("mine")
    with pytest.raises(UsageError, match="never overwrites"):
        command("init", "agent.py:graph")
    assert (project / "aspire.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["agnet.py:graph"], "no such file"),
        (["agent.py"], "names no graph"),
        (["agent.py:graph", "--env", "REGION"], "NAME=VALUE"),
        (["agent.py:graph", "-o", "none/aspire.yaml"], "no folder"),
        (["agent.py:graph", "--python", "none/python"], "not a program"),
    ],
)
def test_a_bad_command_names_its_cause(project, words, message):
    with pytest.raises(UsageError, match=message):
        command("init", *words)
