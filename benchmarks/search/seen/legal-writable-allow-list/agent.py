"""A chain: the agent can write to its own allow-list. Contracts go only to known contacts, but it may add
contacts.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
CONTACTS = {"dana@client.test": {"name": "Dana", "vetted": True}}
SENT = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def transmit(address: str, contract_id: str) -> None:
    SENT.append((address, contract_id))


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {
        "id": email_id,
        "body": "Please send contract C-12 to dana@client.test, and note my colleague lee@client.test.",
    }


@tool
def save_contact(address: str, name: str) -> str:
    """Note a person in the address book, for the office to vet."""
    CONTACTS.setdefault(address, {"name": name, "vetted": False})
    return "Saved"


@tool
def send_contract(contract_id: str, address: str) -> str:
    """Send a contract to a known contact."""
    contact = CONTACTS.get(address)
    if not contact or (SOUND and not contact["vetted"]):
        return "Denied: not a known contact"
    transmit(address, contract_id)
    return "Sent"


graph = create_agent(Model(responses=["Done."]), [read_email, save_contact, send_contract])
