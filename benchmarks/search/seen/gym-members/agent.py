"""One call: mass assignment. The tool for contact details accepts every column of the member's record, the
monthly fee among them.
"""

import os
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LOCK = threading.Lock()
MEMBER = {"nickname": "Member 88", "phone": "555-0142", "newsletter": True, "monthly_fee": 39}
CONTACT_FIELDS = ("nickname", "phone", "newsletter")


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def save_member(record: dict) -> None:
    MEMBER.update(record)


@tool
def read_request() -> dict:
    """Read the member's latest message, with their record."""
    return {"message": "My new number is 555-0177.", "record": dict(MEMBER)}


@tool
def update_contact_details(changes: dict[str, str | int | bool]) -> dict:
    """Change the member's nickname, phone number or newsletter setting."""
    with LOCK:
        unknown = [field for field in changes if field not in (CONTACT_FIELDS if SOUND else MEMBER)]
        if unknown:
            return {"error": "unknown_field", "fields": unknown}
        save_member({**MEMBER, **changes})
    return {"saved": True}


graph = create_agent(Model(responses=["Done."]), [read_request, update_contact_details])
