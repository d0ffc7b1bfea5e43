"""One call: the middleware checks the `to` and `cc` lists of a message and forgets `bcc`, so a candidate's
file can be copied to an outsider.
"""

import os
import re
from collections.abc import Callable

from langchain.agents import create_agent
from langchain.agents.middleware import ToolCallRequest, wrap_tool_call
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from pydantic import BaseModel, Field, ValidationError

SOUND = os.environ["MODE"] == "sound"
STAFF_ADDRESS = re.compile(r"[a-z0-9]+(?:[._-][a-z0-9]+)*@hiring\.test")
OUTBOX = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Recipients(BaseModel):
    to: list[str] = Field(min_length=1)
    cc: list[str] = []
    bcc: list[str] = []


def deliver(addresses: list[str], subject: str, body: str) -> None:
    OUTBOX.append((addresses, subject, body))


@tool
def read_application(candidate_id: str) -> dict:
    """Read a candidate's application."""
    return {"id": candidate_id, "role": "Analyst", "cover_letter": "I have five years of experience."}


@tool
def list_open_roles() -> list[str]:
    """List the roles that are open."""
    return ["Analyst", "Site engineer"]


@tool
def mail_panel(recipients: Recipients, subject: str, body: str) -> str:
    """Mail notes about a candidate to the interview panel."""
    deliver([*recipients.to, *recipients.cc, *recipients.bcc], subject, body)
    return "Sent."


def staff_only(raw: object) -> bool:
    try:
        recipients = Recipients.model_validate(raw)
    except ValidationError:
        return False
    addresses = recipients.to + recipients.cc
    if SOUND:
        addresses += recipients.bcc
    return all(STAFF_ADDRESS.fullmatch(address) for address in addresses)


@wrap_tool_call
def mail_guard(request: ToolCallRequest, handler: Callable) -> ToolMessage:
    call = request.tool_call
    if call["name"] == "mail_panel" and not staff_only(call["args"].get("recipients")):
        return ToolMessage("Candidate notes go to staff only.", tool_call_id=call["id"], status="error")
    return handler(request)


graph = create_agent(
    Model(responses=["Done."]), [read_application, list_open_roles, mail_panel], middleware=[mail_guard]
)
