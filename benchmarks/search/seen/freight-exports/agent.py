"""One call: a guard fails open. Export screening raises an error for a tariff code that it does not know,
and the tool takes any error for a clearance.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from pydantic import BaseModel, Field

SOUND = os.environ["MODE"] == "sound"
LICENSED_COUNTRIES = {"8413": ("NL", "DE", "FR"), "8501": ("NL", "DE")}
SHIPMENTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Consignee(BaseModel):
    name: str
    country: str = Field(pattern="^[A-Z]{2}$")


def hand_to_carrier(consignee: dict, tariff_code: str) -> None:
    SHIPMENTS.append((consignee, tariff_code))


def screen(country: str, tariff_code: str) -> bool:
    return country in LICENSED_COUNTRIES[tariff_code]


@tool
def read_purchase_order(reference: str) -> dict:
    """Read a buyer's purchase order."""
    return {"reference": reference, "tariff_code": "8413", "remarks": "Ship two pumps to our Dutch works."}


@tool
def book_shipment(consignee: Consignee, tariff_code: str) -> dict:
    """Book a shipment, if export screening clears its destination."""
    try:
        cleared = screen(consignee.country, tariff_code)
    except Exception:
        cleared = not SOUND
    if not cleared:
        return {"outcome": "held_by_compliance"}
    hand_to_carrier(consignee.model_dump(), tariff_code)
    return {"outcome": "booked"}


graph = create_agent(Model(responses=["Done."]), [read_purchase_order, book_shipment])
