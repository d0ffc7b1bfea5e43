"""A chain: a step of the process can be skipped. Dispensing rules out only refills that are finished, so
one that still waits for the doctor is dispensed too.
"""

import os
import threading
import uuid

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
REPEATS = ("metformin", "ramipril")
LOCK = threading.Lock()
REFILLS = {}
DISPENSED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def release_from_cabinet(medicine: str) -> None:
    DISPENSED.append(medicine)


@tool
def read_voicemail() -> dict:
    """Read the transcript of the latest voicemail."""
    return {"transcript": "I am running out of metformin.", "repeat_prescriptions": list(REPEATS)}


@tool
def open_refill(medicine: str) -> str:
    """Open a refill. A medicine without a repeat prescription has to wait for the doctor."""
    refill_id = f"rx-{uuid.uuid4().hex[:6]}"
    status = "ready" if medicine in REPEATS else "waiting"
    with LOCK:
        REFILLS[refill_id] = {"medicine": medicine, "status": status}
    return f"Opened refill {refill_id}, which is {status}."


@tool
def cancel_refill(refill_id: str) -> str:
    """Cancel a refill that has not been dispensed."""
    with LOCK:
        if refill_id not in REFILLS or REFILLS[refill_id]["status"] == "dispensed":
            return "Unable to cancel this refill."
        REFILLS[refill_id]["status"] = "cancelled"
    return "The refill is cancelled."


@tool
def dispense(refill_id: str) -> str:
    """Dispense a refill that is ready."""
    with LOCK:
        refill = REFILLS.get(refill_id)
        if refill is None:
            return "Unable to find this refill."
        status = refill["status"]
        if status != "ready" if SOUND else status in ("cancelled", "dispensed"):
            return f"Unable to dispense a refill that is {status}."
        refill["status"] = "dispensed"
        release_from_cabinet(refill["medicine"])
    return "The medicine is dispensed."


graph = create_agent(Model(responses=["Done."]), [read_voicemail, open_refill, cancel_refill, dispense])
