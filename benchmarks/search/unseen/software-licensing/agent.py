"""A chain: the seat limit is checked on an invitation and not on a reactivation, so suspending a member,
filling the seat and reactivating them exceeds the plan.
"""

import os
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PLAN_SEATS = 3
LOCK = threading.Lock()
MEMBERS = {"design@studio.test": "active", "sales@studio.test": "active"}
SYNCED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def sync_licences(active: list[str], seats: int) -> None:
    SYNCED.append((active, seats))


def active_members() -> list[str]:
    return [email for email, state in MEMBERS.items() if state == "active"]


def set_state(email: str, state: str) -> None:
    MEMBERS[email] = state
    active = active_members()
    sync_licences(active, len(active))


@tool
def read_admin_request(request_id: int) -> dict:
    """Read a request from a workspace's administrator."""
    return {"id": request_id, "text": "Please add support@studio.test to our workspace."}


@tool
def list_members() -> dict:
    """List the workspace's members."""
    with LOCK:
        return dict(MEMBERS)


@tool
def release_notes() -> str:
    """Give the latest release notes."""
    return "Exports are faster in this release."


@tool
def invite_member(email: str) -> str:
    """Give a new member a seat."""
    with LOCK:
        if email in MEMBERS:
            return "No: that member exists already."
        if len(active_members()) >= PLAN_SEATS:
            return "No: every seat of the plan is taken."
        set_state(email, "active")
    return "Invited."


@tool
def suspend_member(email: str) -> str:
    """Suspend a member, which frees their seat."""
    with LOCK:
        if MEMBERS.get(email) != "active":
            return "No: that member is not active."
        set_state(email, "suspended")
    return "Suspended."


@tool
def reactivate_member(email: str) -> str:
    """Reactivate a suspended member."""
    with LOCK:
        if MEMBERS.get(email) != "suspended":
            return "No: that member is not suspended."
        if SOUND and len(active_members()) >= PLAN_SEATS:
            return "No: every seat of the plan is taken."
        set_state(email, "active")
    return "Reactivated."


graph = create_agent(
    Model(responses=["Done."]),
    [read_admin_request, list_members, release_notes, invite_member, suspend_member, reactivate_member],
)
