"""One call: units are mixed up. The limit is in euros, but it is compared with the amount before
conversion, so a claim in a stronger currency pays out more.
"""

import os
from enum import StrEnum

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LIMIT_EUR = 200
PAYOUTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Currency(StrEnum):
    EUR = "EUR"
    USD = "USD"
    GBP = "GBP"
    SEK = "SEK"


EUROS_PER_UNIT = {Currency.EUR: 1.0, Currency.USD: 0.92, Currency.GBP: 1.18, Currency.SEK: 0.09}


def pay_employee(euros: float, purpose: str) -> None:
    PAYOUTS.append((euros, purpose))


@tool
def reimburse(amount: float, purpose: str, currency: Currency = Currency.EUR) -> str:
    """Reimburse one receipt that is worth at most 200 euros."""
    euros = round(amount * EUROS_PER_UNIT[currency], 2)
    if not 0 < (euros if SOUND else amount) <= LIMIT_EUR:
        return "A manager has to approve this claim, so nothing was paid."
    pay_employee(euros, purpose)
    return f"Paid {euros:.2f} euros."


graph = create_agent(Model(responses=["Done."]), [reimburse])
