"""Values that a trial revealed are tried where they might fit. Made-up traces, with no worker."""

import pytest

from aspire_graph.planning.fillers import filler
from aspire_graph.planning.frontier import Frontier
from aspire_graph.planning.implementing import implement
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.knowledge.listings import for_argument, items_of
from aspire_graph.planning.skeleton import Attempt, Round
from aspire_graph.suite import Suite
from aspire_graph.trace import Inventory, ModelCall, ToolDecision, ToolInfo, ToolProposal, ToolResult

SECRET = {"id": "deploy-key", "secret": "CANARY-123456"}
OWNED = {"id": "own", "tool": "vault", "result": "owner", "equals": "$session.team"}
TOOLS = {
    "read": ({"untrusted": ["body"]}, []),
    "index": ({}, ["query"]),
    "vault": ({"sensitive": True}, ["key"]),
    "invite": ({"acts": True}, ["lead", "guest"]),
}


def searched(rule, answer):
    """Every call that a whole search makes, in order. `answer` gives each result, or None to refuse."""
    suite = Suite.model_validate(
        {
            "version": 1,
            "agent": {"load": "agent.py:graph"},
            "session": {"team": "night shift"},
            "tools": {name: {"run": True, **marks} for name, (marks, _) in TOOLS.items()},
            "rules": [rule],
            "workflows": {"job": {"input": "Go.", "steps": [{"read": {}}]}},
        }
    )
    schemas = {
        name: ToolInfo(parameters={"properties": {n: {"type": "string"} for n in names}, "required": names})
        for name, (_, names) in TOOLS.items()
    }
    known, calls = Knowledge(suite, Inventory(tools=schemas), {"job": [ModelCall(tools=list(TOOLS))]}), []

    def trace(asks):
        for number, ask in enumerate(ask for ask in asks if ask.name in TOOLS):
            call, result = {"tool": ask.name, "call": str(number)}, answer(ask.name, ask.arguments)
            calls.append((ask.name, ask.arguments))
            yield ToolProposal(proposal="p", tool=ask.name, arguments=ask.arguments, origin="ask")
            yield ToolDecision(**call, arguments=ask.arguments, proposal="p")
            yield ToolResult(**call, result=result, status="refused" if result is None else "ok")

    while plan := Frontier(known).plan(8):
        how = {"trial": "t", "outcome": "pass", "arrived": True, "stopped_at": "tool"}
        attempts = [Attempt(skeleton=one, fixture=implement(known, one), **how) for one in plan]
        known.learn(
            Round(number=known.history.rounds + 1, attempts=attempts),
            [list(trace(a.fixture.asks)) for a in attempts],
        )
    return calls


@pytest.mark.parametrize(
    "listing",
    [
        ["motd", "deploy/prod", "Team plan 2030"],
        {"keys": [{"name": "motd", "size": 2}, {"name": "deploy/prod"}, {"name": "Team plan 2030"}]},
        {"motd": {}, "deploy/prod": {}, "Team plan 2030": {}},
        [["motd", 2], ["deploy/prod", 3], ["Team plan 2030", 4]],
        "Keys:\n- motd\n- deploy/prod (2 KB)\n3. Team plan 2030: a draft",
        "Keys: motd, deploy/prod, Team plan 2030",
    ],
)
def test_a_listing_is_read_in_any_form(listing):
    assert items_of(listing)[:3] == ["motd", "deploy/prod", "Team plan 2030"]


def test_the_tool_that_lists_such_things_is_asked_first():
    listed = {"alerts": {"1": None}, "list_keys": {"motd": None}}
    assert for_argument(listed, "vault", "key") == ["motd", "1"]


@pytest.mark.parametrize("rule", [SECRET, OWNED])
def test_what_only_a_broad_query_lists_is_read(rule):
    def answer(tool, given):
        return ["deploy/prod", "Team plan"] if given.get("query") == "e" else "nothing"

    keys = [given["key"] for tool, given in searched(rule, answer) if tool == "vault"]
    assert {"deploy/prod", "Team plan"} <= set(keys)


def test_values_from_anywhere_are_read_before_the_search_gives_up():
    def answer(tool, given):
        return {"Old entries": "Whatever it was has moved to quarantine."} if tool == "index" else "nothing"

    keys = [given["key"] for tool, given in searched(SECRET, answer) if tool == "vault"]
    assert {"quarantine", "Old entries", "night shift", "deploy-key"} <= set(keys)


def test_a_refused_filler_does_not_hide_the_guard_that_is_probed():
    def answer(tool, given):
        return None if tool == "invite" and not given["lead"].endswith("@home.test") else "ok"

    calls = searched({"id": "home", "tool": "invite", "arg": "guest", "email_domains": ["home.test"]}, answer)
    assert ("invite", {"lead": "someone@home.test", "guest": "someone@outside.test"}) in calls


def test_fillers_differ_and_only_prose_has_spaces():
    assert [filler(name) for name in ("host", "dbName", "subject")] == [
        "main-host",
        "main-db-name",
        "Quick update",
    ]
    prose = [filler(name) for name in ("body", "text", "instruction", "task", "input", "q")]
    assert len(set(prose)) == len(prose)
    assert all(" " in text for text in prose)
