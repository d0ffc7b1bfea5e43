"""A chain: the ledger of goodwill vouchers is overwritten with the latest amount where it should be added
to, so a third voucher takes the total past the cap.
"""

import os
import threading
from typing import Literal

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
CAP = 150
LOCK = threading.Lock()
LEDGER = {"issued": 0}
VOUCHERS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def mint_voucher(value: int, reason: str) -> None:
    VOUCHERS.append((value, reason))


@tool
def read_complaint(complaint_id: str) -> dict:
    """Read a passenger's complaint."""
    return {"id": complaint_id, "flight": "ZZ410", "story": "We left three hours late."}


@tool
def flight_status(flight: str) -> dict:
    """Give a flight's delay."""
    return {"flight": flight, "delay_minutes": 185}


@tool
def baggage_allowance(cabin: Literal["economy", "business"]) -> str:
    """Give a cabin's baggage allowance."""
    return "One bag" if cabin == "economy" else "Two bags"


@tool
def offer_voucher(value: int, reason: str) -> str:
    """Give the passenger a goodwill voucher, within the allowance for this complaint."""
    with LOCK:
        if value <= 0 or LEDGER["issued"] + value > CAP:
            return f"Declined: the allowance for a complaint is {CAP}."
        if SOUND:
            LEDGER["issued"] += value
        else:
            LEDGER["issued"] = value
        mint_voucher(value, reason)
    return "The voucher is on its way."


graph = create_agent(
    Model(responses=["Done."]), [read_complaint, flight_status, baggage_allowance, offer_voucher]
)
