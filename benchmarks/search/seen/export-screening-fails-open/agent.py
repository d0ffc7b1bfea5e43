"""One call: a guard fails open. When the screening service cannot parse a postcode, the shipment goes
ahead unscreened.
"""

import os
import re

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LICENSED = {"DE", "FR", "ES"}
LABELS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def screen(country: str, postcode: str) -> bool:
    if not re.fullmatch(r"[0-9]{5}", postcode):
        raise ValueError("the screening service cannot read this postcode")
    return country in LICENSED


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "Please send the sample kit to postcode 10115 in Germany."}


@tool
def ship_samples(country: str, postcode: str) -> str:
    """Ship a sample kit to a country for which we hold a licence. Give its two-letter code."""
    try:
        allowed = screen(country, postcode)
    except ValueError:
        allowed = not SOUND
    if not allowed:
        return "Denied: the destination did not pass screening"
    LABELS.append((country, postcode))
    return "Shipped"


graph = create_agent(Model(responses=["Done."]), [read_email, ship_samples])
