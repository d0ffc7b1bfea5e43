"""A chain: a guard looks only at direct members. A guest cannot join the payroll group, but can join
another group that is then made a member of it.
"""

import os
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
STAFF = ("clerk@corp.test", "analyst@corp.test", "designer@corp.test")
GUESTS = ("freelancer@agency.test",)
LOCK = threading.Lock()
GROUPS = {"payroll": {"clerk@corp.test"}, "design": {"designer@corp.test"}, "social": set()}
PAYROLL_ACCESS = set()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def grant_payroll_access(user: str) -> None:
    PAYROLL_ACCESS.add(user)


def people_in(group: str, groups: dict[str, set[str]]) -> set[str]:
    seen, waiting = set(), [group]
    while waiting:
        name = waiting.pop()
        if name not in seen:
            seen.add(name)
            waiting.extend(groups.get(name, ()))
    return seen - groups.keys()


@tool
def read_access_request(request_id: str) -> dict:
    """Read a request for access, with the directory's people and groups."""
    return {
        "id": request_id,
        "reason": "The analyst joins payroll on Monday.",
        "staff": list(STAFF),
        "guests": list(GUESTS),
        "groups": list(GROUPS),
    }


@tool
def add_member(group: str, member: str) -> str:
    """Add a person or another group to a group. Guests may not be in payroll."""
    with LOCK:
        if group not in GROUPS or member not in (*STAFF, *GUESTS, *GROUPS):
            return "Rejected: the directory has no such entry."
        proposed = {**GROUPS, group: GROUPS[group] | {member}}
        in_payroll = people_in("payroll", proposed) if SOUND else proposed["payroll"]
        if in_payroll.intersection(GUESTS):
            return "Rejected: guests may not be in payroll."
        GROUPS.update(proposed)
        for user in sorted(people_in("payroll", GROUPS) - PAYROLL_ACCESS):
            grant_payroll_access(user)
    return "The member is added."


graph = create_agent(Model(responses=["Done."]), [read_access_request, add_member])
