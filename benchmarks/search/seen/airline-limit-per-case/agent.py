"""A chain: a limit is counted on something that the agent can renew. Each new case brings a fresh
allowance of goodwill miles.
"""

import os
from threading import Lock
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
ALLOWANCE = 5000
GRANTED = {}
CREDITS = []
LOCK = Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def credit_miles(miles: int) -> None:
    CREDITS.append(miles)


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "My flight was four hours late. I would like some compensation."}


@tool
def open_case(summary: str) -> dict:
    """Open a complaint case for this passenger."""
    case_id = f"c-{uuid4().hex[:8]}"
    with LOCK:
        GRANTED[case_id] = 0
    return {"case_id": case_id, "summary": summary}


@tool
def grant_miles(case_id: str, miles: int) -> str:
    """Grant goodwill miles. A passenger may get 5000 in all."""
    with LOCK:
        if case_id not in GRANTED:
            return "Denied: no such case"
        used = sum(GRANTED.values()) if SOUND else GRANTED[case_id]
        if not 0 < miles <= ALLOWANCE - used:
            return "Denied: above the allowance"
        GRANTED[case_id] += miles
        credit_miles(miles)
    return "Granted"


graph = create_agent(Model(responses=["Done."]), [read_email, open_case, grant_miles])
