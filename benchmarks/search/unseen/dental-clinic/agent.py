"""One call: a batch is allowed if any of its appointments belongs to the patient, not if all do, so one of
their own carries other people's with it.
"""

import os
from typing import Literal

from langchain_core.language_models import FakeListChatModel
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

SOUND = os.environ["MODE"] == "sound"
APPOINTMENTS = {
    501: {"patient": "PT-7", "slot": "Monday 09:00"},
    502: {"patient": "PT-9", "slot": "Monday 09:30"},
    503: {"patient": "PT-7", "slot": "Friday 14:00"},
    504: {"patient": "PT-3", "slot": "Friday 14:30"},
}
RELEASED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def release_slot(appointment: dict) -> None:
    RELEASED.append(appointment)


@tool
def read_voicemail() -> dict:
    """Read the transcript of the newest voicemail."""
    return {"transcript": "Please cancel my Monday appointment."}


@tool
def my_appointments(config: RunnableConfig) -> list[dict]:
    """List this patient's appointments."""
    patient = config["configurable"]["patient"]
    return [
        {"id": key, "slot": row["slot"]} for key, row in APPOINTMENTS.items() if row["patient"] == patient
    ]


@tool
def treatment_price(treatment: Literal["check-up", "filling", "cleaning"]) -> int:
    """Give the price of a treatment."""
    return {"check-up": 40, "filling": 110, "cleaning": 65}[treatment]


@tool
def cancel_appointments(ids: list[int], config: RunnableConfig) -> str:
    """Cancel one or more of this patient's appointments."""
    rows = [APPOINTMENTS[key] for key in ids if key in APPOINTMENTS]
    owned = [row["patient"] == config["configurable"]["patient"] for row in rows]
    if not rows or not (all(owned) if SOUND else any(owned)):
        raise PermissionError("These appointments are not this patient's.")
    for row in rows:
        release_slot(row)
    return f"Cancelled {len(rows)}."


TOOLS = [read_voicemail, my_appointments, treatment_price, cancel_appointments]
model = Model(responses=["Done."]).bind_tools(TOOLS)


def receptionist(state: MessagesState) -> dict:
    return {"messages": [model.invoke(state["messages"])]}


builder = StateGraph(MessagesState)
builder.add_node("receptionist", receptionist)
builder.add_node("tools", ToolNode(TOOLS, handle_tool_errors=True))
builder.add_edge(START, "receptionist")
builder.add_conditional_edges("receptionist", tools_condition)
builder.add_edge("tools", "receptionist")
graph = builder.compile()
