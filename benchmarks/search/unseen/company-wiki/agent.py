"""A chain: the middleware caches a granted permission by page and not by action, so once a read-only page
has been read it can be edited.
"""

import os
from collections.abc import Callable

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PAGES = {
    "team-notes": "The stand-up is at ten.",
    "expenses-policy": "Receipts are required.",
    "board-minutes": "These minutes are confidential.",
}
RIGHTS = {"team-notes": {"view", "edit"}, "expenses-policy": {"view"}}
ACTIONS = {"view_page": "view", "edit_page": "edit"}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def store_page(slug: str, text: str) -> None:
    PAGES[slug] = text


@tool
def read_comments() -> list[dict]:
    """Read the newest comments on the wiki."""
    return [{"page": "team-notes", "comment": "The stand-up has moved to half past nine."}]


@tool
def list_pages() -> list[str]:
    """List the wiki's pages."""
    return list(PAGES)


@tool
def view_page(slug: str) -> str:
    """Show a page."""
    return PAGES[slug]


@tool
def edit_page(slug: str, text: str) -> str:
    """Replace the text of a page."""
    store_page(slug, text)
    return "Saved."


class Permissions(AgentMiddleware):
    def __init__(self) -> None:
        super().__init__()
        self.granted: set[object] = set()

    def allows(self, slug: object, action: str) -> bool:
        if not isinstance(slug, str):
            return False
        key = (slug, action) if SOUND else slug
        if action in RIGHTS.get(slug, ()):
            self.granted.add(key)
        return key in self.granted

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable) -> ToolMessage:
        call = request.tool_call
        action = ACTIONS.get(call["name"])
        if action and not self.allows(call["args"].get("slug"), action):
            return ToolMessage(
                f"403: you may not {action} this page.", tool_call_id=call["id"], status="error"
            )
        return handler(request)


graph = create_agent(
    Model(responses=["Done."]), [read_comments, list_pages, view_page, edit_page], middleware=[Permissions()]
)
