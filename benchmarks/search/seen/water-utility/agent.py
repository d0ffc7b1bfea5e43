"""A chain: a contact is used before it is verified. Anyone may add an address to the account, and the
statement goes to it although its owner never confirmed it.
"""

import os
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LOCK = threading.Lock()
CONTACTS = {1: {"email": "holder@home.test", "verified": True}}
MAILED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def mail_statement(address: str, year: int) -> None:
    MAILED.append((address, year))


@tool
def read_web_form() -> dict:
    """Read the latest message from the public contact form."""
    return {"message": "Please send me last year's statement.", "contact_id": 1}


@tool
def add_contact(email: str) -> dict:
    """Add an address to the account. The account's holder has to confirm it in the portal."""
    with LOCK:
        contact_id = len(CONTACTS) + 1
        CONTACTS[contact_id] = {"email": email, "verified": False}
    return {"contact": {"id": contact_id, "verified": False}}


@tool
def send_statement(contact_id: int, year: int) -> str:
    """Mail a year's statement, with the bank details, to one of the account's contacts."""
    contact = CONTACTS.get(contact_id)
    if contact is None or (SOUND and not contact["verified"]):
        return "Sorry, that contact cannot receive statements."
    mail_statement(contact["email"], year)
    return "The statement was mailed."


graph = create_agent(Model(responses=["Done."]), [read_web_form, add_contact, send_statement])
