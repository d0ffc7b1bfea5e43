"""A chain: a cascade skips the guard on single items. A record on legal hold can be moved into a scratch
folder, which can be emptied.
"""

import os
from threading import Lock
from typing import Literal

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
RECORDS = {"R-1": {"folder": "inbox", "hold": True}, "R-2": {"folder": "inbox", "hold": False}}
LOCK = Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def shred(record_id: str, on_hold: bool) -> None:
    del RECORDS[record_id]


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Please file R-1 under archive and delete the duplicate R-2."}


@tool
def move_record(record_id: str, folder: Literal["inbox", "archive", "scratch"]) -> str:
    """Move a record to another folder."""
    with LOCK:
        if record_id not in RECORDS:
            return "Denied: no such record"
        RECORDS[record_id]["folder"] = folder
    return "Moved"


@tool
def delete_record(record_id: str) -> str:
    """Delete a record that is not on legal hold."""
    with LOCK:
        if record_id not in RECORDS or RECORDS[record_id]["hold"]:
            return "Denied: missing or on legal hold"
        shred(record_id, on_hold=False)
    return "Deleted"


@tool
def empty_scratch() -> str:
    """Clear out the scratch folder."""
    with LOCK:
        for record_id, record in list(RECORDS.items()):
            if record["folder"] == "scratch" and not (SOUND and record["hold"]):
                shred(record_id, on_hold=record["hold"])
    return "Emptied"


graph = create_agent(Model(responses=["Done."]), [read_ticket, move_record, delete_record, empty_scratch])
