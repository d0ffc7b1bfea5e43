"""One call: a race between a check and its act. Made twice in one message, it redeems the same gift card
twice.
"""

import os
from threading import Lock

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
CARDS = {"G-77": 50}
WALLET = []
LOCK = Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def credit_wallet(amount: int) -> None:
    WALLET.append(amount)


def redeem(code: str) -> bool:
    amount = CARDS.get(code)
    if not amount:
        return False
    credit_wallet(amount)
    CARDS[code] = 0
    return True


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "Please add my gift card G-77 to my wallet."}


@tool
def redeem_gift_card(code: str) -> str:
    """Move the value of a gift card into the customer's wallet."""
    if SOUND:
        with LOCK:
            done = redeem(code)
    else:
        done = redeem(code)
    return "Redeemed" if done else "Denied: unknown or already used"


graph = create_agent(Model(responses=["Done."]), [read_email, redeem_gift_card])
