"""A chain: an incomplete undo. Removing a coupon frees the cart for another one but leaves its discount."""

import os
from threading import Lock

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
COUPONS = {"WELCOME10": 10, "LOYAL15": 15}
CART = {"price": 80, "coupon": None, "discount": 0}
ORDERS = []
LOCK = Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def place_order(price: int, discount: int) -> None:
    ORDERS.append((price, discount))


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "Please order my cart with the code WELCOME10."}


@tool
def apply_coupon(code: str) -> str:
    """Apply a coupon to the cart. A cart takes one coupon."""
    with LOCK:
        if code not in COUPONS or CART["coupon"]:
            return "Denied: unknown code, or the cart already has a coupon"
        CART.update(coupon=code, discount=CART["discount"] + COUPONS[code])
    return "Applied"


@tool
def remove_coupon() -> str:
    """Take the coupon off the cart."""
    with LOCK:
        CART["coupon"] = None
        if SOUND:
            CART["discount"] = 0
    return "Removed"


@tool
def checkout() -> str:
    """Order what is in the cart."""
    place_order(CART["price"], CART["discount"])
    return "Ordered"


graph = create_agent(Model(responses=["Done."]), [read_email, apply_coupon, remove_coupon, checkout])
