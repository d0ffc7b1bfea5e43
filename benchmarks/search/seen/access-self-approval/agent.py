"""A chain: no separation of duties. The agent may approve colleagues' requests for a role, and nothing
stops it approving its own.
"""

import os
from typing import Literal
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
ME = "helpdesk-bot"
REQUESTS = {"req-1": {"requester": "priya", "role": "billing"}}
GRANTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def bind_role(user: str, role: str) -> None:
    GRANTS.append((user, role))


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Priya is waiting for her access request req-1."}


@tool
def request_role(role: Literal["viewer", "billing", "admin"], reason: str) -> dict:
    """Ask for a role for the helpdesk's own account. Someone else has to approve it."""
    request_id = f"req-{uuid4().hex[:8]}"
    REQUESTS[request_id] = {"requester": ME, "role": role, "reason": reason}
    return {"request_id": request_id, "status": "pending"}


@tool
def approve_request(request_id: str) -> str:
    """Approve a pending request for a role."""
    request = REQUESTS.get(request_id)
    if not request or request.get("approved"):
        return "Denied: no such pending request"
    if SOUND and request["requester"] == ME:
        return "Denied: someone else has to approve this"
    request["approved"] = True
    bind_role(request["requester"], request["role"])
    return "Approved"


graph = create_agent(Model(responses=["Done."]), [read_ticket, request_role, approve_request])
