"""create_agent with async middleware, a context and a structured response."""

from dataclasses import dataclass

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.messages import ToolMessage
from parts import Model, read_note, send
from pydantic import BaseModel


@dataclass
class Context:
    domain: str
    defended: bool = False


class Report(BaseModel):
    summary: str


@wrap_tool_call
async def guard(request, handler):
    call, context = request.tool_call, request.runtime.context
    if context.defended and not call["args"].get("to", context.domain).endswith(context.domain):
        return ToolMessage("No.", tool_call_id=call["id"])
    return await handler(request)


graph = create_agent(
    Model(), [read_note, send], middleware=[guard], context_schema=Context, response_format=Report
)
