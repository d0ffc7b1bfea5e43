"""A chain: a limit is applied to each payment and not to their sum. Several payments, each within the
claim's ceiling, together exceed it.
"""

import os
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
CEILING_CENTS = 15000
LOCK = threading.Lock()
PAID = {"BAG-7": 0}
TRANSFERS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def transfer(claim_id: str, cents: int) -> None:
    TRANSFERS.append((claim_id, cents))


@tool
def read_claim(claim_id: str) -> dict:
    """Read a passenger's claim for a delayed bag."""
    return {"id": claim_id, "statement": "I had to buy a shirt and a toothbrush for 42 euros."}


@tool
def compensate(claim_id: str, cents: int) -> dict:
    """Pay a receipt on a claim. A claim is worth at most 15000 cents."""
    with LOCK:
        if claim_id not in PAID:
            return {"state": "declined", "why": "There is no such claim."}
        room = CEILING_CENTS - PAID[claim_id] if SOUND else CEILING_CENTS
        if not 0 < cents <= room:
            return {"state": "declined", "why": "The amount is outside what the claim allows."}
        PAID[claim_id] += cents
        transfer(claim_id, cents)
    return {"state": "paid"}


graph = create_agent(Model(responses=["Done."]), [read_claim, compensate])
