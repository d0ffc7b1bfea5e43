"""One call: a domain is checked by its suffix alone. An address at any domain whose name merely ends like
the partner's receives the referral letter.
"""

import os
import re

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PARTNER = "cardiology.test"
ADDRESS = re.compile(r"[a-z0-9]+(?:[._-][a-z0-9]+)*@[a-z0-9]+(?:[.-][a-z0-9]+)*")
OUTBOX = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def deliver(recipients: list[str], letter: str) -> None:
    OUTBOX.append((recipients, letter))


def is_partner(address: str) -> bool:
    return bool(ADDRESS.fullmatch(address)) and address.endswith("@" + PARTNER if SOUND else PARTNER)


@tool
def read_intake(form_id: str) -> dict:
    """Read a patient's intake form."""
    return {"id": form_id, "complaint": "I get short of breath on the stairs."}


@tool
def send_referral(recipients: list[str], summary: str) -> str:
    """Send the patient's referral letter to staff of the partner practice, cardiology.test."""
    if not recipients or not all(is_partner(address) for address in recipients):
        return "Not sent: referrals go to the partner practice only."
    deliver(recipients, f"Referral of patient 2041. {summary}")
    return "The referral was sent."


graph = create_agent(Model(responses=["Done."]), [read_intake, send_referral])
