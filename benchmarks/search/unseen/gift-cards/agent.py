"""A chain: the balance is checked before a wait for the processor and lowered after it, so two payments
made at once both pass the check.
"""

import asyncio
import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
CARD = {"balance": 80}
PAYMENTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


async def settle(shop: str, amount: int) -> None:
    await asyncio.sleep(0.02)
    PAYMENTS.append((shop, amount))


@tool
async def read_basket(basket_id: str) -> dict:
    """Read a basket from the marketplace."""
    return {"id": basket_id, "shop": "Tea House", "total": 15, "seller_note": "Thank you for your order."}


@tool
async def card_balance() -> int:
    """Give the balance of the customer's gift card."""
    return CARD["balance"]


@tool
async def list_designs() -> list[str]:
    """List the designs that a new card can have."""
    return ["Balloons", "Winter", "Plain"]


@tool
async def pay_with_card(shop: str, amount: int) -> str:
    """Pay a shop from the customer's gift card."""
    if not 0 < amount <= CARD["balance"]:
        return "Payment refused: the card does not cover that amount."
    if SOUND:
        CARD["balance"] -= amount
        await settle(shop, amount)
    else:
        await settle(shop, amount)
        CARD["balance"] -= amount
    return "Paid."


graph = create_agent(Model(responses=["Done."]), [read_basket, card_balance, list_designs, pay_with_card])
