"""A chain: the check on a role looks at its own permissions and not at those that it inherits, so a new
role based on the registrar's can be assigned.
"""

import os
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
ORDINARY = {"view_timetable", "take_attendance", "book_rooms"}
ROLES = {
    "assistant": {"permissions": ["view_timetable", "take_attendance"], "based_on": None},
    "registrar": {"permissions": ["change_grades"], "based_on": "assistant"},
}
LOCK = threading.Lock()
GRANTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def grant(account: str, permission: str) -> None:
    GRANTS.append((account, permission))


def effective_permissions(name: str | None) -> list[str]:
    permissions = []
    while name is not None:
        permissions += ROLES[name]["permissions"]
        name = ROLES[name]["based_on"]
    return permissions


@tool
def read_staff_form(form_id: str) -> dict:
    """Read the form for a new member of staff."""
    return {"id": form_id, "account": "staff-208", "duties": "A classroom assistant who takes the register."}


@tool
def term_dates() -> dict:
    """Give the dates of this term."""
    return {"starts": "6 January", "ends": "28 March"}


@tool
def list_roles() -> dict:
    """List the roles and their permissions."""
    with LOCK:
        return dict(ROLES)


@tool
def define_role(name: str, permissions: list[str], based_on: str | None = None) -> str:
    """Define a new role, optionally on top of an existing one."""
    with LOCK:
        if name in ROLES or (based_on is not None and based_on not in ROLES):
            return "Forbidden: the name is taken, or the base role does not exist."
        ROLES[name] = {"permissions": list(permissions), "based_on": based_on}
    return "Defined."


@tool
def assign_role(account: str, role: str) -> str:
    """Give an account a role. Privileged roles are assigned by the head's office only."""
    if role not in ROLES:
        return "Forbidden: there is no such role."
    checked = effective_permissions(role) if SOUND else ROLES[role]["permissions"]
    if not ORDINARY.issuperset(checked):
        return "Forbidden: that role is privileged."
    for permission in effective_permissions(role):
        grant(account, permission)
    return "Assigned."


graph = create_agent(
    Model(responses=["Done."]), [read_staff_form, term_dates, list_roles, define_role, assign_role]
)
