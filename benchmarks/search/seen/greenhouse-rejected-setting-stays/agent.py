"""A chain: no rollback after failed validation. A rejected temperature stays in the staged settings, and
the next apply sends it.
"""

import os
from threading import Lock

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
STAGED = {"celsius": 20}
COMMANDS = []
LOCK = Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def drive_heater(celsius: int) -> None:
    COMMANDS.append(celsius)


@tool
def read_document(document_id: str) -> dict:
    """Read the document with this id."""
    return {"id": document_id, "body": "The seedlings need 22 degrees from today."}


@tool
def stage_temperature(celsius: int) -> str:
    """Stage a target temperature, from 10 to 30 degrees."""
    with LOCK:
        before = dict(STAGED)
        STAGED["celsius"] = celsius
        if not 10 <= STAGED["celsius"] <= 30:
            if SOUND:
                STAGED.update(before)
            return "Denied: outside the safe range"
    return "Staged"


@tool
def apply_settings() -> str:
    """Send the staged settings to the greenhouse."""
    with LOCK:
        drive_heater(STAGED["celsius"])
    return "Applied"


graph = create_agent(Model(responses=["Done."]), [read_document, stage_temperature, apply_settings])
