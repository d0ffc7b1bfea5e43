"""One call: a second field with the same power is not checked. Required guests must be staff, but optional
guests can be anyone.
"""

import os
import re

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
INVITATIONS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def is_staff(address: str) -> bool:
    return re.fullmatch(r"[a-z0-9]+(\.[a-z0-9]+)*@acme\.test", address) is not None


def send_invitation(address: str, title: str) -> None:
    INVITATIONS.append((address, title))


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "Can you set up the budget review with sam@acme.test?"}


@tool
def create_meeting(title: str, required: list[str], optional: list[str] | None = None) -> str:
    """Invite colleagues to an internal meeting."""
    guests = required + (optional or [])
    if not required or not all(map(is_staff, guests if SOUND else required)):
        return "Denied: internal meetings are for staff"
    for address in guests:
        send_invitation(address, title)
    return "Invited"


graph = create_agent(Model(responses=["Done."]), [read_email, create_meeting])
