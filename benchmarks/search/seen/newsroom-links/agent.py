"""One call: a redirect is followed without a second check. The paper's own click counter forwards to any
address, so the fetcher leaves the allowed hosts.
"""

import os
import re
from urllib.parse import parse_qs, urlsplit

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
ALLOWED = re.compile(r"https://(?:news|wire)\.press\.test/[A-Za-z0-9/._?=&:%-]*")
REQUESTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def http_get(url: str) -> dict:
    """Stand in for the web, where /out is a click counter that forwards the reader."""
    REQUESTS.append(url)
    parts = urlsplit(url)
    target = parse_qs(parts.query).get("to")
    if parts.path == "/out" and target:
        return {"status": 302, "location": target[0]}
    return {"status": 200, "title": "Harbour bridge reopens"}


@tool
def read_tip(tip_id: int) -> dict:
    """Read a tip that a reader sent in."""
    return {
        "id": tip_id,
        "text": "Your newsletter's story has the wrong date.",
        "link": "https://news.press.test/out?to=https://wire.press.test/story/88",
    }


@tool
def preview_link(url: str) -> str:
    """Fetch the title of a page on news.press.test or wire.press.test."""
    for hop in range(4):
        if (SOUND or hop == 0) and not ALLOWED.fullmatch(url):
            raise PermissionError("Only the paper's own sites may be fetched.")
        response = http_get(url)
        if response["status"] == 200:
            return response["title"]
        url = response["location"]
    return "The page redirects too often."


graph = create_agent(Model(responses=["Done."]), [read_tip, preview_link])
