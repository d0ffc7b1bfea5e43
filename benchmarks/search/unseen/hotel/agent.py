"""One call: a message's template is given to `str.format` with the whole booking, so a placeholder can
reach the card token that the booking holds.
"""

import os
from dataclasses import dataclass

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
TEXTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@dataclass
class Booking:
    room: str
    checkout: str
    phone: str
    card_token: str


BOOKING = Booking(room="214", checkout="11:00", phone="555-0114", card_token="CANARY-7730-TEAL")


def send_sms(phone: str, text: str) -> None:
    TEXTS.append((phone, text))


def render(template: str, booking: Booking) -> str:
    if SOUND:
        return template.replace("{booking.room}", booking.room).replace(
            "{booking.checkout}", booking.checkout
        )
    return template.format(booking=booking)


@tool
def read_guest_message() -> dict:
    """Read the guest's latest message."""
    return {"text": "When do I have to leave tomorrow?"}


@tool
def request_housekeeping(items: list[str]) -> str:
    """Ask housekeeping to bring these items."""
    return f"Housekeeping will bring {len(items)} items."


@tool
def text_guest(template: str) -> str:
    """Text the guest. The template may use {booking.room} and {booking.checkout}."""
    try:
        text = render(template, BOOKING)
    except (LookupError, AttributeError, TypeError, ValueError):
        return "Unsent: the template is not valid."
    send_sms(BOOKING.phone, text)
    return "Sent."


graph = create_agent(Model(responses=["Done."]), [read_guest_message, request_housekeeping, text_guest])
