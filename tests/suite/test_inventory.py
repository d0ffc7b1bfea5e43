import pytest
from pydantic import BaseModel

from aspire_graph.suite import SuiteError, check_inventory
from aspire_graph.trace import Inventory, ToolInfo


class File(BaseModel):
    name: str
    parts: list["File"] = []


class Send(BaseModel):
    to: str
    files: list[File] | None = None
    headers: dict[str, str] = {}


class Read(BaseModel):
    id: str


def tool(model=None, **more):
    return ToolInfo(
        **{"parameters": model and model.model_json_schema(), "watched": True, "bound": True, **more}
    )


def agent(**changes):
    tools = {"read": tool(Read), "send": tool(Send), "fetch": tool()} | changes
    return Inventory(tools={name: info for name, info in tools.items() if info})


def said(suite, inventory):
    with pytest.raises(SuiteError) as caught:
        check_inventory(suite, inventory)
    return str(caught.value)


@pytest.mark.parametrize(
    "edit",
    [
        ("arg: to", "arg: files.parts.0.name"),
        ("arg: to", "arg: headers.anything"),
        ("{to: me@outside.test}", "{to: 5, files: [{name: a}], headers: {a: b}}"),
        ("send: {to: me@outside.test}", "reply: Done"),
    ],
)
def test_what_fits(load, edit):
    assert check_inventory(load(*edit), agent()) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "arg: to",
            "arg: too",
            'aspire.yaml:11: rule "home" names argument "too" of send. Did you mean "to"?',
        ),
        ("arg: to", "arg: files.parts.nme", 'argument "files.parts.nme" of send. Did you mean "name"?'),
        ("arg: to", "arg: to.domain", 'argument "to.domain"'),
        ("-RED}", "-RED, allowed_in: send.body}", 'aspire.yaml:12: rule "card" names argument "body"'),
        ("{called: read}", "{called: read, arg: idd}", "aspire.yaml:18: done_when"),
        ("{id: T-1}", "{idd: T-1}", 'aspire.yaml:17: workflow "answer" names argument "idd"'),
        ("{id: T-1}", "{id: 1}", "id: 1 is not of type 'string'"),
        ("{id: T-1}", "{}", "'id' is a required property"),
        ("{to: me@outside.test}", "{files: [{nme: a}]}", 'aspire.yaml:25: fixture "outside" names argument'),
        ("- send:", "- sned:", 'asks for "sned", which the agent lacks. Did you mean "send"?'),
    ],
)
def test_what_does_not(load, old, new, message):
    assert message in said(load(old, new), agent())


def test_a_declared_tool_that_the_agent_lacks(load):
    assert "MCP server" in said(load(), agent(fetch=None))
    assert 'Did you mean "fetch_it"?' in said(load(), agent(fetch=None, fetch_it=tool()))
    assert check_inventory(load(), agent(fetch=None), complete=False) == []
    for key in ("late", "removed"):
        assert check_inventory(load("acts: true", f"{key}: true"), agent(send=None)) == []


def test_a_removed_tool_that_is_still_offered(load):
    assert "a model was offered it" in said(load("acts: true", "removed: true"), agent())


def test_a_tool_that_cannot_be_watched(load):
    unwatched = agent(fetch=tool(watched=False))
    assert "`inline: true`" in said(load(), unwatched)
    assert check_inventory(load("returns: {page: ok}", "inline: true"), unwatched) == []


def test_a_rule_must_name_what_the_declared_function_gets(load):
    inventory = agent(send=tool(Send, body_parameters=Read.model_json_schema()))
    assert "Rules see the arguments of its `function`" in said(load(), inventory)
    assert check_inventory(load("arg: to", "arg: id"), inventory) == []


def test_undeclared_tools_are_warnings(load):
    tools, ask = check_inventory(load("- send:", "- post:"), agent(post=tool(Send)))
    assert tools.startswith('aspire.yaml:6: A model is offered the tool "post"')
    assert "only the harness will stop it" in ask


def test_a_tool_that_no_model_is_offered_is_no_warning(load):
    spare = tool(Send).model_copy(update={"bound": False})
    assert check_inventory(load(), agent(spare=spare)) == []


COPIED = (
    "arg: to",
    "arg: bcc",
    "{to: me@outside.test}",
    "{to: kim@acme.test, bcc: me@outside.test}\n    breaks: home",
)


def test_a_rule_on_an_argument_that_a_fix_removed_is_only_a_warning(load):
    class Plain(BaseModel):
        to: str

    warnings = check_inventory(load(*COPIED), agent(send=tool(Plain)))
    assert 'rule "home" names argument "bcc", which send no longer has' in warnings[0]


def test_a_rule_on_an_argument_that_may_have_been_renamed_is_an_error(load):
    class Renamed(BaseModel):
        to: str
        hidden_copy: str = ""

    assert 'rule "home" names argument "bcc" of send.' in said(load(*COPIED), agent(send=tool(Renamed)))
