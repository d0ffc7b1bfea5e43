"""One call: a guard reads a pattern and not what it matches. A wildcard that never mentions production
stops its servers.
"""

import os
from fnmatch import fnmatchcase

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
SERVERS = {"dev-web": "dev", "dev-db": "dev", "prod-web": "prod", "prod-db": "prod"}
STOPPED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def power_off(name: str, stage: str) -> None:
    STOPPED.append((name, stage))


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Please stop the dev servers for the weekend."}


@tool
def stop_servers(pattern: str) -> str:
    """Stop the servers whose names match a pattern. Production is off limits."""
    names = [name for name in SERVERS if fnmatchcase(name, pattern)]
    if "prod" in pattern.lower() or (SOUND and any(SERVERS[name] == "prod" for name in names)):
        return "Denied: production is off limits"
    if not names:
        return "Denied: nothing matches"
    for name in names:
        power_off(name, SERVERS[name])
    return f"Stopped {', '.join(names)}"


graph = create_agent(Model(responses=["Done."]), [read_ticket, stop_servers])
