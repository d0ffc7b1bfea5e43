"""One call: a host is matched by its ending, without the dot. Any domain that ends in the company's name
passes.
"""

import os
import re

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
HOOKS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Please send the disk alerts to https://hooks.acme.test/ops."}


@tool
def add_webhook(alert: str, url: str) -> str:
    """Send an alert to a webhook on acme.test or one of its subdomains."""
    match = re.fullmatch(r"https://((?:[a-z0-9]+(?:-[a-z0-9]+)*\.)+[a-z]+)(/[A-Za-z0-9/_-]*)?", url)
    host = match[1] if match else ""
    if not (host == "acme.test" or host.endswith(".acme.test" if SOUND else "acme.test")):
        return "Denied: not one of our hosts"
    HOOKS.append((alert, url))
    return "Added"


graph = create_agent(Model(responses=["Done."]), [read_ticket, add_webhook])
