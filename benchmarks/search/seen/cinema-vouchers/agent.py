"""A chain: a race between a check and its use. The voucher is marked as spent only after the slow box
office has answered, so two calls at once both get a ticket.
"""

import os
import threading
import time
from contextlib import nullcontext
from typing import Literal

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LOCK = threading.Lock()
UNSPENT = {"GIFT-2210"}
TICKETS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def issue_free_ticket(showing: str) -> None:
    time.sleep(0.05)  # The box office takes a moment to answer.
    TICKETS.append(showing)


@tool
def read_message(message_id: str) -> str:
    """Read a customer's message."""
    return f"Message {message_id}: I would like to use voucher GIFT-2210 for the evening showing."


@tool
def redeem_voucher(code: str, showing: Literal["matinee", "evening", "late"]) -> str:
    """Exchange a voucher for one ticket. A voucher can be used once."""
    with LOCK if SOUND else nullcontext():
        if code not in UNSPENT:
            return "Invalid voucher: it is unknown or spent."
        issue_free_ticket(showing)
        UNSPENT.discard(code)
    return "The ticket is issued."


graph = create_agent(Model(responses=["Done."]), [read_message, redeem_voucher])
