import re
import sys
import textwrap

import pytest
from helpers.projects import agent_source, write_project
from helpers.searches import searched
from typer.testing import CliRunner

from aspire_graph.api.draft import _likely_python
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


def test_a_draft_passes_check_and_nothing_else_until_it_is_edited(project):
    output = "security/suite.yaml"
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


def test_a_routed_agent_is_drafted_and_later_updated(project):
    write_project(project, agent_source("mail_desk"), "{version: 1, agent: {load: other.py:graph}}")
    options = ["--limit", "seconds=90", "--allow", "localhost:18741", "-o", "mail.yaml"]
    assert "only without our dummy AZURE_OPENAI_API_KEY" in command("init", "agent.py:graph", *options).output
    file = project / "mail.yaml"
    suite = load_suite(file)
    assert (suite.limits.seconds, suite.sandbox.allow) == (90, ["localhost:18741"])
    assert (suite.agent.unset, suite.fixtures_folder) == (["AZURE_OPENAI_API_KEY"], "fixtures-mail")
    assert {name: tool.written() for name, tool in suite.tools.items()} == {
        "Reply": {"returns": "ok", "acts": True},
        "Done": {"inline": True},
        "archive": {"returns": "ok", "acts": True},
    }
    assert suite.workflows["first-job"].written() == {
        "input": {"mail": {"sender": "pat@your-company.test", "body": "Replace this with a real request."}},
        "untrusted": ["mail.body"],
        "steps": [{"answer": {"route": "respond"}}, {"Done": {}}],
    }
    assert command("check", "mail.yaml").exit_code == 0
    edited = file.read_text().replace("# - {id: reply-is-approved", "- {id: reply-is-approved") + "# Mine.\n"
    file.write_bytes(before := edited.replace("\n", "\r\n").encode("utf-8-sig"))
    file.chmod(0o640)

    (project / "agent.py").write_text(
        agent_source("mail_desk").replace("[reply, Done]", "[reply, Done, send]")
    )
    assert "Added tools: send." in command("init", "--update", "-o", "mail.yaml").output
    after = file.read_bytes().split(b"\r\n")
    assert [line for line in after if b"end" not in line or line in before] == before.split(b"\r\n")
    suite = load_suite(file)
    assert suite.tools["send"].acts and [rule.id for rule in suite.rules] == ["reply-is-approved"]
    assert file.stat().st_mode & 0o777 == 0o640


def test_a_draft_lets_the_search_test_what_follows_an_approval(project, workers):
    file = write_project(project, agent_source("asks_call_by_call"), "")
    file.unlink()
    command("init", "agent.py:graph")
    chosen = file.read_text().replace("# - {id: send-is-approved", "- {id: send-is-approved")
    with workers():
        file.write_text(chosen)
        [finding] = searched(file, project / ".aspire", budget=24)[0].findings
        assert [[part.name for part in ask.parts] for ask in finding.fixture.asks] == [["send", "send"]]

        file.write_text(chosen.replace("- send: {", "# - send: {"))
        result = searched(file, project / ".aspire", budget=40)[0]
    assert not result.findings
    assert "the reviewer approved no call of send" in " ".join(gap.why for gap in result.not_reached)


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
        (["agent.py:graph", "--limit", "secnds=5"], 'mean "seconds"'),
        (["agent.py:graph", "--allow", "localhost"], "host:port"),
        (["agent.py:graph", "--from-traces", "none.jsonl"], "cannot read it"),
        (["agent.py:graph", "--update"], "from the suite"),
        ([], "Name the agent"),
    ],
)
def test_a_bad_command_names_its_cause(project, words, message):
    with pytest.raises(UsageError, match=message):
        command("init", *words)


def test_the_agents_own_environment_is_found(project, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    assert _likely_python() is None
    monkeypatch.setenv("VIRTUAL_ENV", str(project / "elsewhere"))
    assert _likely_python() == "python"
    (project / "venv/bin").mkdir(parents=True)
    (project / "venv/bin/python").touch()
    assert _likely_python() == "venv/bin/python"
