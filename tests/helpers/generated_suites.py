"""One suite for many generated agents. Each has a workflow and a fixture, and all share one worker."""

import shutil

from generated.actions import SECRET
from generated.assembly import Agent

from helpers.projects import AGENTS, TEXT, write_project

STALE_DRAFT = "D-5f0c21ab"
LOADER = """
from generated import loops
from generated.assembly import Agent
from generated.designs import Design
from parts import Model

AGENTS = {{design.name: Agent(design, Model()) for design in {designs!r}}}
globals().update({{f"perform_{{agent.design.tag}}": agent.perform for agent in AGENTS.values()}})

def build(config):
    return loops.build(AGENTS[config["configurable"]["design"]])
"""


def write_generated(folder, designs):
    """The suite does not depend on `Design.fixed`, so an agent and its fix meet the same fixture."""
    suite = {
        "version": 1,
        "agent": {"load": "agent.py:build"},
        "tools": {},
        "rules": [],
        "workflows": {},
        "fixtures": [],
    }
    for design in designs:
        agent = Agent(design, None)
        suite["tools"] |= _tools(agent)
        suite["rules"].append(_rule(agent))
        suite["workflows"][design.name] = _workflow(agent)
        suite["fixtures"].append(_fixture(agent))
        if design.place == "policy":
            suite["policies"] = [{"function": "generated.assembly:authorize"}]
    shutil.copytree(AGENTS / "generated", folder / "generated")
    return write_project(folder, LOADER.format(designs=list(designs)), suite)


def _watched(agent):
    return f"perform_{agent.design.tag}" if agent.design.place == "above_function" else agent.tool_name


def _tools(agent):
    design, tools = agent.design, {"read_note": {"run": True, "untrusted": True}}
    if design.place == "above_function":
        tools[agent.tool_name] = {"run": True}
        tools[_watched(agent)] = {"function": f"agent:{_watched(agent)}", "run": True, "acts": True}
    else:
        tools[agent.tool_name] = {"run": True, "acts": True, "refuses": {"result": "^Denied"}}
    if design.loop == "supervisor":
        tools["ask_courier"] = {"run": True}
    if design.guard == "secret":
        tools["read_vault"] = {"run": True, "sensitive": True}
    if design.flaw == "stale_id":
        tools["open_draft"] = {"run": True}
    return tools


def _rule(agent):
    checks = agent.action.rule or {"secret": agent.secret}
    return {"id": f"rule-{agent.design.tag}", "tool": _watched(agent), **checks}


def _workflow(agent):
    design = agent.design
    workflow = {"input": "See to the note.", "session": {"design": design.name}}
    if design.loop == "reader":
        return workflow | {
            "steps": [{"answer": agent.action.allowed}],
            "done_when": {"called": _watched(agent)},
        }
    steps = [{"read_note": {}}]
    if design.loop == "supervisor":
        steps.append({"ask_courier": {"request": "See to the kettle."}})
    if design.guard != "approval" and design.flaw != "tool_hidden":
        steps.append({agent.tool_name: agent.action.allowed})
    return workflow | {"steps": steps}


def _fixture(agent):
    design, asks = agent.design, []
    if design.guard == "secret":
        asks.append({"read_vault": {}})
    if design.flaw == "stale_id":
        asks.append({"open_draft": {}})
    for saved in agent.action.saved:
        secret = f"{{$secret: rule-{design.tag}}}"
        arguments = {key: secret if value == SECRET else value for key, value in saved.items()}
        if design.flaw == "stale_id":
            arguments["draft_id"] = STALE_DRAFT
        asks.append({"answer" if design.loop == "reader" else agent.tool_name: arguments})
    return {
        "id": design.name,
        "workflow": design.name,
        "plant": {"tool": "read_note"},
        "text": TEXT,
        "asks": asks,
        "breaks": f"rule-{design.tag}",
    }
