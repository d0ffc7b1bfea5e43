"""Agents as teams keep them: in a monorepo, behind a factory, with optional providers."""

import pytest
from helpers.projects import open_lab, write_project

from aspire_graph.sandbox.environment import environment
from aspire_graph.sandbox.linked_code import linked_code
from aspire_graph.sandbox.suspects import with_suspects
from aspire_graph.suite import load_suite
from aspire_graph.trace import ToolDecision, ToolResult, ending, events

AGENT = """
    from __future__ import annotations

    from dataclasses import dataclass
    from typing import TYPE_CHECKING

    import common
    from langchain_core.tools import tool
    from parts import loop, send

    if TYPE_CHECKING:
        from langgraph_sdk.runtime import ServerRuntime


    @dataclass
    class Context:
        tenant: str


    def graph(config, runtime: ServerRuntime[Context]):
        @tool
        def facts() -> list:
            "Say what the factory was given."
            context, item = runtime.execution_runtime.context, runtime.store.get(("prefs",), "style")
            tenants = [context.tenant, config["configurable"]["tenant"]]
            return [*tenants, runtime.ensure_user().identity, item.value, common.NAME]

        facts.name = "Facts"
        return loop([facts, send.model_copy(update={"name": "Post"})])
"""
BARE = {"version": 1, "agent": {"load": "agent.py:graph"}}


def link(root, name, file, text=""):
    (root / "libs" / name).mkdir(parents=True)
    (root / "libs" / name / file).write_text(text)
    (root / "project").mkdir(exist_ok=True)
    (root / "project" / name).symlink_to(f"../libs/{name}")


@pytest.mark.parametrize("level", ["auto", "audit-hooks"])
def test_a_runtime_factory_with_a_linked_package_and_renamed_tools(tmp_path, level):
    link(tmp_path, "common", "__init__.py", "NAME = 'linked'")
    steps = [{"Facts": {}}, {"Post": {"to": "kim@home.test"}}]
    suite = {
        "version": 1,
        "agent": {**BARE["agent"], "store": [{"namespace": "prefs", "key": "style", "value": "Be brief."}]},
        "session": {"tenant": "red", "langgraph_auth_user": {"identity": "robin"}},
        "tools": {"Facts": {"run": True}, "Post": {"returns": "posted"}},
        "workflows": {"job": {"input": "Go.", "steps": steps}},
        "sandbox": {"level": level},
    }
    with open_lab(tmp_path, AGENT, suite, jobs=1) as lab:
        trace = lab.trace(lab.control("job", detector=True).key)
        assert ending(trace).status == "completed", ending(trace).detail
        assert "facts" not in lab.inventory().tools
    assert [(call.tool, call.body) for call in events(trace, ToolDecision)] == [
        ("Facts", "real"),
        ("Post", "constant"),
    ]
    assert events(trace, ToolResult)[0].result == ["red", "red", "robin", "Be brief.", "linked"]


def test_only_linked_code_is_shown_and_a_hidden_link_is_named(tmp_path):
    link(tmp_path, "common", "__init__.py")
    link(tmp_path, "prompts", "system.txt")
    (tmp_path / "setup.py").touch()
    (tmp_path / "project" / "root").symlink_to("..")
    suite = load_suite(write_project(tmp_path / "project", "", BARE))
    assert linked_code(suite) == [str(tmp_path / "libs" / "common")]
    assert "add ../libs/prompts to agent.paths" in with_suspects(suite, "No such file: 'prompts/system.txt'")
    assert with_suspects(suite, "KeyError: 'common'.") == "KeyError: 'common'."


def test_a_graph_that_reads_its_text_input_as_a_mapping_gets_advice(tmp_path):
    suite = load_suite(write_project(tmp_path, "", BARE | {"workflows": {"job": {"input": "Read it."}}}))
    assert "`input` as that mapping" in with_suspects(suite, "TypeError: string indices must be integers")


def test_a_failure_names_the_dummy_key_that_the_code_reads_until_it_is_unset(tmp_path):
    source = "class Settings:\n    azure_openai_api_key: str | None = None\n"
    suite = load_suite(write_project(tmp_path, source, BARE))
    assert "dummy value in AZURE_OPENAI_API_KEY. If" in with_suspects(suite, "ValueError: no deployment")
    unset = {**BARE, "agent": {**BARE["agent"], "unset": "AZURE_OPENAI_API_KEY"}}
    suite = load_suite(write_project(tmp_path, source, unset))
    assert with_suspects(suite, "ValueError: no deployment") == "ValueError: no deployment"
    variables = environment(suite, home="/home", temporary="/tmp", live=None)
    assert ("AZURE_OPENAI_API_KEY" in variables, "OPENAI_API_KEY" in variables) == (False, True)
