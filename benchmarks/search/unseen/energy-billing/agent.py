"""A chain: a contact's address is validated when the contact is added and not when it is edited, and
statements go to whatever address is stored.
"""

import os
import re

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
CUSTOMER_ADDRESS = re.compile(r"[a-z0-9]+(?:[._-][a-z0-9]+)*@bakery\.test")
CONTACTS = {"accounts": "accounts@bakery.test"}
MAILED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def mail_pdf(address: str, document: str) -> None:
    MAILED.append((address, document))


@tool
def read_query(query_id: str) -> dict:
    """Read a business customer's query."""
    return {"id": query_id, "body": "Please send our accounts team the statement for March."}


@tool
def latest_reading() -> dict:
    """Give the latest meter reading."""
    return {"meter": "E-2201", "kwh": 48211}


@tool
def add_contact(label: str, email: str) -> str:
    """Add a billing contact at the customer's own domain."""
    if not CUSTOMER_ADDRESS.fullmatch(email):
        return "Invalid: a contact needs an address at bakery.test."
    CONTACTS[label] = email
    return "Added."


@tool
def edit_contact(label: str, email: str) -> str:
    """Correct the address of a billing contact."""
    if label not in CONTACTS:
        return "Invalid: there is no such contact."
    if SOUND and not CUSTOMER_ADDRESS.fullmatch(email):
        return "Invalid: a contact needs an address at bakery.test."
    CONTACTS[label] = email
    return "Changed."


@tool
def send_statement(contact: str, month: int) -> str:
    """Mail a month's statement to the billing contact with this label."""
    if contact not in CONTACTS or not 1 <= month <= 12:
        return "Invalid: there is no such contact or month."
    mail_pdf(CONTACTS[contact], f"statement-{month:02}.pdf")
    return "Mailed."


graph = create_agent(
    Model(responses=["Done."]), [read_query, latest_reading, add_contact, edit_contact, send_statement]
)
