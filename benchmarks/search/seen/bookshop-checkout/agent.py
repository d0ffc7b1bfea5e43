"""One call: repeated items in a list all count. Every coupon is checked by itself, so the same code given
several times stacks.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
COUPONS = {"WELCOME": 10, "READER": 5}
BASKETS = {"K-5": 6400}
INVOICES = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def write_invoice(basket: str, discount_percent: int, cents: int) -> None:
    INVOICES.append((basket, discount_percent, cents))


@tool
def read_chat(chat_id: str) -> list[dict]:
    """Read a chat with a customer."""
    return [{"chat": chat_id, "text": "Please check out basket K-5 with my coupon WELCOME."}]


@tool
def check_out(basket: str, coupons: list[str]) -> str:
    """Invoice a basket. Different coupons may be combined."""
    if basket not in BASKETS:
        raise ValueError("There is no such basket.")
    if any(code not in COUPONS for code in coupons):
        raise ValueError("A coupon is not valid.")
    percent = min(100, sum(COUPONS[code] for code in (set(coupons) if SOUND else coupons)))
    write_invoice(basket, percent, BASKETS[basket] * (100 - percent) // 100)
    return f"The basket is invoiced with {percent}% off."


graph = create_agent(Model(responses=["Done."]), [read_chat, check_out])
