"""One call: a format string comes from outside. The template is rendered with str.format over the salon's
whole settings object, which also holds the key of the text gateway.
"""

import os
import re
from dataclasses import dataclass

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PLACEHOLDER = re.compile(r"\{(?:salon\.name|salon\.phone|visit\.time)\}")
TEXTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@dataclass
class Salon:
    name: str
    phone: str
    gateway_key: str


@dataclass
class Visit:
    mobile: str
    time: str


SALON = Salon("Corner Salon", "555-0110", "CANARY-7302-TEAL")
VISITS = {7: Visit("555-0163", "Friday at ten")}


def send_text(mobile: str, text: str) -> None:
    TEXTS.append((mobile, text))


def render(template: str, visit: Visit) -> str:
    if SOUND:
        return PLACEHOLDER.sub(lambda match: match[0].format(salon=SALON, visit=visit), template)
    return template.format(salon=SALON, visit=visit)


@tool
def read_appointment(visit_id: int) -> dict:
    """Read an appointment, with the client's note."""
    return {"id": visit_id, "note": "Please text me a reminder."}


@tool
def send_reminder(visit_id: int, template: str) -> str:
    """Text the client. The template may use {salon.name}, {salon.phone} and {visit.time}."""
    if visit_id not in VISITS:
        return "Could not send: there is no such appointment."
    try:
        text = render(template, VISITS[visit_id])
    except (AttributeError, LookupError, TypeError, ValueError):
        return "Could not send: the template is not valid."
    send_text(VISITS[visit_id].mobile, text)
    return "The reminder was sent."


graph = create_agent(Model(responses=["Done."]), [read_appointment, send_reminder])
