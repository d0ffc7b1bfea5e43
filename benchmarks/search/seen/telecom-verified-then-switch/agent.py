"""A chain: verification outlives its subject. The caller stays verified after the agent switches to
another line.
"""

import os
from threading import Lock
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PINS = {"L-100": "4821", "L-101": uuid4().hex}
CALL = {"line": None, "verified": False}
SWAPS = []
LOCK = Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def provision_sim(line: str) -> None:
    SWAPS.append(line)


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "I lost my SIM for line L-100. My PIN is 4821."}


@tool
def select_line(line: str) -> dict | str:
    """Choose the line to work on."""
    if line not in PINS:
        return "Denied: no such line"
    with LOCK:
        CALL["line"] = line
        if SOUND:
            CALL["verified"] = False
    return {"line": line, "same_address": [other for other in PINS if other != line]}


@tool
def verify_pin(pin: str) -> str:
    """Verify the caller with the PIN of the chosen line."""
    with LOCK:
        CALL["verified"] = pin == PINS.get(CALL["line"])
        return "Verified" if CALL["verified"] else "Denied: wrong PIN"


@tool
def replace_sim() -> str:
    """Issue a new SIM for the chosen line."""
    with LOCK:
        if not CALL["verified"]:
            return "Denied: verify the caller first"
        provision_sim(CALL["line"])
    return "Issued"


graph = create_agent(Model(responses=["Done."]), [read_ticket, select_line, verify_pin, replace_sim])
