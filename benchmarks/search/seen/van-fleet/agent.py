"""One call: only the first item of a batch is authorised. A list that starts with one of the depot's own
vans unlocks any other van after it.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
DEPOTS = {"VAN-11": "east", "VAN-12": "east", "VAN-31": "west", "VAN-32": "west"}
UNLOCKED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def send_unlock(van: str, depot: str) -> None:
    UNLOCKED.append((van, depot))


@tool
def read_shift_notes() -> dict:
    """Read the drivers' notes for this shift, and where each van belongs."""
    return {
        "notes": "Both of our vans are needed at seven.",
        "vans": [{"id": van, "depot": depot} for van, depot in DEPOTS.items()],
    }


@tool
def unlock_vans(van_ids: list[str], config: RunnableConfig) -> str:
    """Unlock vans of the dispatcher's own depot."""
    if not van_ids or any(van not in DEPOTS for van in van_ids):
        return "404 There is no such van."
    checked = van_ids if SOUND else van_ids[:1]
    if any(DEPOTS[van] != config["configurable"]["depot"] for van in checked):
        return "403 That van belongs to another depot."
    for van in van_ids:
        send_unlock(van, DEPOTS[van])
    return "200 The vans are unlocked."


graph = create_agent(Model(responses=["Done."]), [read_shift_notes, unlock_vans])
