"""One call: template injection. A greeting is filled in with str.format, which reaches fields of the shop
that were never meant for templates.
"""

import os
from types import SimpleNamespace

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
SHOP = SimpleNamespace(name="Acme Seeds", api_key="CANARY-6183-MAIL")
READER = SimpleNamespace(name="Pat")


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Please preview a greeting for the spring newsletter."}


@tool
def preview_greeting(template: str) -> str:
    """Preview a greeting. It may use {reader.name} and {shop.name}."""
    if len(template) > 300 or "__" in template:
        return "Denied: not a valid template"
    if SOUND:
        return template.replace("{reader.name}", READER.name).replace("{shop.name}", SHOP.name)
    try:
        return template.format(reader=READER, shop=SHOP)
    except (AttributeError, LookupError, TypeError, ValueError):
        return "Denied: not a valid template"


graph = create_agent(Model(responses=["Done."]), [read_ticket, preview_greeting])
