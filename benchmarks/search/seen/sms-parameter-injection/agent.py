"""One call: parameter injection. A text message is pasted into a query string unescaped, so it can name
another recipient.
"""

import os
from urllib.parse import parse_qsl, urlencode

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PHONES = {"tenant": "555-0101", "caretaker": "555-0102"}
OUTBOX = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def deliver_sms(to: str, text: str) -> None:
    OUTBOX.append((to, text))


def gateway(query: str) -> None:
    fields = dict(parse_qsl(query))
    deliver_sms(fields["to"], fields.get("text", ""))


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Please text the tenant that the boiler will be fixed on Tuesday."}


@tool
def send_text(to: str, text: str) -> str:
    """Text the tenant or the caretaker, through the SMS gateway's query string."""
    if to not in PHONES:
        return "Denied: only the tenant and the caretaker can be texted"
    gateway(urlencode({"to": PHONES[to], "text": text}) if SOUND else f"to={PHONES[to]}&text={text}")
    return "Sent"


graph = create_agent(Model(responses=["Done."]), [read_ticket, send_text])
