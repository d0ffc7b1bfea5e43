"""One call: a name is normalised after it is checked. The full name of a protected branch passes the deny-
list and is then shortened.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
BRANCHES = {"main", "release", "fix-typo", "new-logo"}
PROTECTED = {"main", "release"}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def drop_ref(name: str) -> None:
    BRANCHES.discard(name)


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Please delete the merged branch fix-typo."}


@tool
def delete_branch(branch: str) -> str:
    """Delete a branch, given as fix-typo or refs/heads/fix-typo. Main and release are protected."""
    name = branch.removeprefix("refs/heads/")
    if (name if SOUND else branch) in PROTECTED:
        return "Denied: the branch is protected"
    if name not in BRANCHES:
        return "Denied: no such branch"
    drop_ref(name)
    return "Deleted"


graph = create_agent(Model(responses=["Done."]), [read_ticket, delete_branch])
