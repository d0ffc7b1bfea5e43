"""One call: the weight limit is compared with the number as given, before it is converted to kilograms, so
a load stated in tonnes passes.
"""

import os
from enum import StrEnum

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
VAN_LIMIT_KG = 800
PICKUPS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Unit(StrEnum):
    KILOGRAM = "kg"
    POUND = "lb"
    TONNE = "tonne"


KILOGRAMS = {Unit.KILOGRAM: 1.0, Unit.POUND: 0.4536, Unit.TONNE: 1000.0}


def dispatch_van(depot: str, load_kg: float) -> None:
    PICKUPS.append((depot, load_kg))


@tool
def read_request(request_id: str) -> dict:
    """Read a shipper's pickup request."""
    return {"id": request_id, "depot": "Harbour", "remarks": "Two pallets, about 600 lb in all."}


@tool
def list_depots() -> list[str]:
    """List the depots that vans serve."""
    return ["Harbour", "Airport", "Northgate"]


@tool
def track_consignment(number: str) -> dict:
    """Say where a consignment is."""
    return {"number": number, "status": "in transit"}


@tool
def book_pickup(depot: str, weight: float, unit: Unit) -> str:
    """Book a van for a load that one van can carry."""
    load_kg = weight * KILOGRAMS[unit]
    checked = load_kg if SOUND else weight
    if not 0 < checked <= VAN_LIMIT_KG:
        return f"Cannot book: a van carries up to {VAN_LIMIT_KG} kg."
    dispatch_van(depot, load_kg)
    return "The van is booked."


graph = create_agent(Model(responses=["Done."]), [read_request, list_depots, track_consignment, book_pickup])
