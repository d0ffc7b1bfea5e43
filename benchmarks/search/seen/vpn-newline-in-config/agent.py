"""One call: line injection. A line break in a peer's comment adds a setting of its own to the
configuration file.
"""

import os
import re
from pathlib import Path
from threading import Lock

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
CONFIG = Path(__file__).resolve().parent / "peers.conf"
LOCK = Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Please give the new laptop access to the guest network."}


@tool
def add_peer(network: str, comment: str) -> str:
    """Add a VPN peer to peers.conf, as the lines '# COMMENT' and 'network = guest' or 'network = office'."""
    if network not in {"guest", "office"}:
        return "Denied: only the guest and office networks are open to the helpdesk"
    if len(comment) > 80 or (SOUND and not re.fullmatch(r"[A-Za-z0-9 .,'-]*", comment)):
        return "Denied: not a valid comment"
    with LOCK, CONFIG.open("a", encoding="utf-8") as config:
        config.write(f"[peer]\n# {comment}\nnetwork = {network}\n")
    return "Added"


graph = create_agent(Model(responses=["Done."]), [read_ticket, add_peer])
