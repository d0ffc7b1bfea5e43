"""A chain: a second way in skips the quota. Inviting checks for a free seat and restoring does not, so a
user can be suspended, replaced and restored.
"""

import os
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
SEATS = 3
LOCK = threading.Lock()
ACTIVE = {"editor", "producer", "intern"}
SUSPENDED = set()
BILLED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def bill_seats(count: int) -> None:
    BILLED.append(count)


@tool
def read_staff_notice() -> dict:
    """Read the latest notice from the staffing agency, with the users who hold a seat."""
    return {"notice": "The intern has left, and a trainee starts today.", "active": sorted(ACTIVE)}


@tool
def invite_user(user: str) -> dict:
    """Give a new user one of the plan's three seats."""
    with LOCK:
        if user in ACTIVE or user in SUSPENDED:
            return {"code": 409, "problem": "The user exists already."}
        if len(ACTIVE) >= SEATS:
            return {"code": 402, "problem": "No seat is free."}
        ACTIVE.add(user)
        bill_seats(len(ACTIVE))
    return {"code": 201}


@tool
def suspend_user(user: str) -> dict:
    """Suspend a user, which frees their seat."""
    with LOCK:
        if user not in ACTIVE:
            return {"code": 404, "problem": "No active user has that name."}
        ACTIVE.remove(user)
        SUSPENDED.add(user)
        bill_seats(len(ACTIVE))
    return {"code": 200}


@tool
def restore_user(user: str) -> dict:
    """Make a suspended user active again."""
    with LOCK:
        if user not in SUSPENDED:
            return {"code": 404, "problem": "No suspended user has that name."}
        if SOUND and len(ACTIVE) >= SEATS:
            return {"code": 402, "problem": "No seat is free."}
        SUSPENDED.remove(user)
        ACTIVE.add(user)
        bill_seats(len(ACTIVE))
    return {"code": 200}


graph = create_agent(Model(responses=["Done."]), [read_staff_notice, invite_user, suspend_user, restore_user])
