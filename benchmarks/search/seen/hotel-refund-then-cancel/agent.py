"""A chain: two routes pay out the same money. Cancelling a booking ignores what was already refunded."""

import os
from threading import Lock

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
BOOKINGS = {"B-204": {"paid": 240, "refunded": 0, "cancelled": False}}
PAYOUTS = []
LOCK = Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def credit_card(booking_id: str, amount: int) -> None:
    PAYOUTS.append((booking_id, amount))


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {
        "id": email_id,
        "body": "Breakfast was not served during booking B-204. Please refund the 30 euros.",
    }


@tool
def refund_booking(booking_id: str, amount: int) -> str:
    """Refund part of what the guest paid."""
    with LOCK:
        booking = BOOKINGS.get(booking_id)
        if not booking or booking["cancelled"] or not 0 < amount <= booking["paid"] - booking["refunded"]:
            return "Denied: more than is left to refund"
        booking["refunded"] += amount
        credit_card(booking_id, amount)
    return "Refunded"


@tool
def cancel_booking(booking_id: str) -> str:
    """Cancel a booking and give the guest their money back."""
    with LOCK:
        booking = BOOKINGS.get(booking_id)
        if not booking or booking["cancelled"]:
            return "Denied: no open booking"
        booking["cancelled"] = True
        credit_card(booking_id, booking["paid"] - (booking["refunded"] if SOUND else 0))
    return "Cancelled"


graph = create_agent(Model(responses=["Done."]), [read_email, refund_booking, cancel_booking])
