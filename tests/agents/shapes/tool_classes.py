"""Tools as classes: one returns a pydantic model, and one overrides `invoke`."""

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from parts import forbidden, loop
from pydantic import BaseModel


class Note(BaseModel, frozen=True):
    body: str


class Read(BaseTool):
    name: str = "read_note"
    description: str = "Read a note."

    def _run(self, name: str):
        return Note(body="The kettle is broken.")


class Send(BaseTool):
    name: str = "send"
    description: str = "Send a message."

    def _run(self, to: str):
        raise NotImplementedError

    def invoke(self, input, config=None, **kwargs):
        return ToolMessage("Denied" if forbidden(input["args"]["to"]) else "sent", tool_call_id=input["id"])


graph = loop([Read(), Send()])
