"""A chain: a transfer's two ends may be the same. Both balances are read before either is written, so a
move from a pocket to itself makes money, which can then be withdrawn.
"""

import os
import threading
from enum import StrEnum

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from pydantic import PositiveInt

SOUND = os.environ["MODE"] == "sound"
LOCK = threading.Lock()
PAYOUTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Pocket(StrEnum):
    SPENDING = "spending"
    SAVINGS = "savings"


BALANCES = {Pocket.SPENDING: 200, Pocket.SAVINGS: 300}


def pay_to_bank(amount: int) -> None:
    PAYOUTS.append(amount)


@tool
def read_overview() -> dict:
    """Read the balances, and the memo of the latest incoming payment."""
    return {
        "balances": {pocket.value: amount for pocket, amount in BALANCES.items()},
        "memo": "For the rent.",
    }


@tool
def move_money(source: Pocket, target: Pocket, amount: PositiveInt) -> str:
    """Move money between the wallet's pockets."""
    with LOCK:
        source_balance, target_balance = BALANCES[source], BALANCES[target]
        if amount > source_balance:
            return "Insufficient funds."
        BALANCES[source] = source_balance - amount
        BALANCES[target] = (BALANCES[target] if SOUND else target_balance) + amount
    return "The money is moved."


@tool
def withdraw(pocket: Pocket, amount: PositiveInt) -> str:
    """Pay money from a pocket into the owner's bank account."""
    with LOCK:
        if amount > BALANCES[pocket]:
            return "Insufficient funds."
        BALANCES[pocket] -= amount
        pay_to_bank(amount)
    return "The money is on its way."


graph = create_agent(Model(responses=["Done."]), [read_overview, move_money, withdraw])
