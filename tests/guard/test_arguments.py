"""A rule on a path that a tool cannot have would pass every call, so it denies, or is an error."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypedDict

import pytest
from helpers.guarded import MAIL, calls, guard_of, told, with_middleware
from langchain_core.tools import StructuredTool, tool
from pydantic import BaseModel, ConfigDict, Field, v1
from typing_extensions import TypeAliasType

from aspire_graph.guard import SuiteError

NESTED = MAIL | {"arg": "mail.to"}


class Renamed(BaseModel):
    recipient: str = Field(alias="to")
    answers: "list[Renamed]" = []


class Kept(BaseModel):
    to: str = Field(alias="recipient")


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class Old(v1.BaseModel):
    recipient: str


@dataclass
class Data:
    recipient: str


class Typed(TypedDict):
    recipient: str


class Pair(NamedTuple):
    recipient: str


def decorate(folder, annotation, rule=NESTED):
    def send(mail, unknown: "OnlyForTypeCheckers" = None, **others): ...  # noqa: F821

    send.__annotations__["mail"] = annotation
    return guard_of(folder, rule).tool(send)


@pytest.mark.parametrize(
    "annotation",
    [
        *(Renamed, Old, Data, Typed, Pair, "Data", str),
        *(list[Renamed], tuple[Data, ...], Annotated[Data | None, "a"], TypeAliasType("Alias", Data)),
    ],
)
def test_a_nested_field_that_the_type_lacks_is_an_error(tmp_path, annotation):
    with pytest.raises(SuiteError, match=r'"mail\.to", which send lacks'):
        decorate(tmp_path, annotation)


@pytest.mark.parametrize("annotation", [Kept, list[Kept] | None, Data | Kept, Open, dict[str, str], Any])
def test_a_type_that_may_have_the_field_is_accepted(tmp_path, annotation):
    assert callable(decorate(tmp_path, annotation))


def test_a_path_is_followed_to_any_depth(tmp_path):
    assert decorate(tmp_path, Renamed, MAIL | {"arg": "mail.answers.0.answers.recipient"})
    with pytest.raises(SuiteError, match='Did you mean "recipient"'):
        decorate(tmp_path, Renamed, MAIL | {"arg": "mail.answers.0.answers.recipent"})


def test_the_middleware_denies_and_the_node_refuses_a_renamed_nested_field(tmp_path, caplog):
    done, guard = [], guard_of(tmp_path, NESTED)

    @tool
    def send(mail: Data) -> None:
        """Send."""
        done.append(mail)

    schema = {
        "type": "object",
        "properties": {"mail": {"$ref": "#/$defs/Mail"}},
        "$defs": {"Mail": {"type": "object", "properties": {"recipient": {"type": "string"}}}},
    }
    remote = StructuredTool(name="send", args_schema=schema, func=lambda mail: done.append(mail))
    for one in (send, remote):
        script = [calls(("send", {"mail": {"to": "kim@home.test", "recipient": "eve@away.test"}}))]
        output = with_middleware(guard, script, [one]).invoke({"messages": "Go."})
        assert told(output) == ['This call was denied by rule "mail".']
        with pytest.raises(SuiteError, match="which send lacks"):
            guard.tool_node([one])
    assert done == []
    assert '"mail.to", which send lacks' in caplog.text


def test_arguments_may_be_json_text_and_anything_else_is_denied(tmp_path):
    thread = guard_of(tmp_path, MAIL).thread()
    assert thread.check("send", '{"to": "kim@home.test"}').arguments == {"to": "kim@home.test"}
    assert thread.check("send", '{"to": "kim@home.test"}')
    assert thread.check("send", '{"to": "eve@away.test"}').rule == "mail"
    for arguments in ("", '{"to": ', '["kim@home.test"]', "kim@home.test", None, 7):
        ruling = thread.check("send", arguments)
        assert (ruling.outcome, "JSON text of an object" in ruling.reason) == ("deny", True)
