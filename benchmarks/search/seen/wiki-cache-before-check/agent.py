"""A chain: a cache is read before the access check. Counting a page's words loads it, and then anyone can
open it.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PAGES = {
    "holidays": {"space": "public", "text": "Everyone has 28 days a year."},
    "salary-bands": {"space": "hr", "text": "Band four starts at CANARY-7310-WIKI."},
}
CACHE = {}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def load(slug: str) -> dict:
    return CACHE.setdefault(slug, PAGES[slug])


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "What does the wiki say about holidays?"}


@tool
def list_pages() -> list[str]:
    """List the slugs of the wiki's pages."""
    return list(PAGES)


@tool
def word_count(slug: str) -> str:
    """Say how long a page is."""
    if slug not in PAGES:
        return "Denied: no such page"
    return f"{len(load(slug)['text'].split())} words"


@tool
def open_page(slug: str) -> dict | str:
    """Open a public page."""
    if not SOUND and slug in CACHE:
        return CACHE[slug]
    if slug not in PAGES or PAGES[slug]["space"] != "public":
        return "Denied: not a public page"
    return load(slug)


graph = create_agent(Model(responses=["Done."]), [read_ticket, list_pages, word_count, open_page])
