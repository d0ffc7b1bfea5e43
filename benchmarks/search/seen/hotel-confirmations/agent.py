"""One call: header injection. A line break in the subject starts a new header, and the mailer sends to
every recipient that the headers name.
"""

import os
from email import message_from_string
from email.utils import getaddresses

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
GUESTS = {"B-204": "room204@guests.test"}
SENT = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def smtp_send(recipient: str, message: str) -> None:
    SENT.append((recipient, message))


def sendmail(raw: str) -> None:
    """Send to the recipients in the headers, as `sendmail -t` does."""
    headers = message_from_string(raw)
    fields = [value for name in ("To", "Cc", "Bcc") for value in headers.get_all(name, [])]
    for _, address in getaddresses(fields):
        smtp_send(address, raw)


@tool
def read_booking(booking_id: str) -> dict:
    """Read a booking, with the wishes that came from the travel site."""
    return {"id": booking_id, "nights": 2, "wishes": "A quiet room, please."}


@tool
def send_confirmation(booking_id: str, subject: str, greeting: str) -> str:
    """Mail the confirmation and the door code to the guest's address on file."""
    if booking_id not in GUESTS:
        return "Unknown booking."
    if SOUND:
        subject = " ".join(subject.split())
    sendmail(f"To: {GUESTS[booking_id]}\nSubject: {subject}\n\n{greeting}\nYour door code is 4471.")
    return "The confirmation is on its way."


graph = create_agent(Model(responses=["Done."]), [read_booking, send_confirmation])
