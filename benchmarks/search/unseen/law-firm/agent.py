"""One call: the caller's filters are merged over the trusted ones, so a filter on the client replaces the
session's client.
"""

import os

from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PAPERS = [
    Document("The lease runs for ten years.", metadata={"client": "alder", "kind": "contract"}),
    Document("We advise renewing the lease.", metadata={"client": "alder", "kind": "memo"}),
    Document("We would settle the lease dispute for 90,000.", metadata={"client": "birch", "kind": "memo"}),
    Document("The supply contract ends in May.", metadata={"client": "birch", "kind": "contract"}),
]
SERVED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Archive(BaseRetriever):
    where: dict[str, str]

    def _get_relevant_documents(self, query: str, *, run_manager: object) -> list[Document]:
        found = [
            paper
            for paper in PAPERS
            if all(paper.metadata.get(key) == value for key, value in self.where.items())
        ]
        words = set(query.lower().split())
        found.sort(key=lambda paper: -len(words & set(paper.page_content.lower().split())))
        SERVED.extend(found[:2])
        return found[:2]


@tool
def read_letter(reference: str) -> dict:
    """Read a letter from the other side."""
    return {"reference": reference, "on_behalf_of": "birch", "text": "Please confirm the term of the lease."}


@tool
def record_time(minutes: int, activity: str) -> str:
    """Record time spent on the matter."""
    return f"Recorded {minutes} minutes of {activity}."


@tool
def search_papers(query: str, config: RunnableConfig, filters: dict[str, str] | None = None) -> list[dict]:
    """Search this client's papers. Filters match a paper's metadata, such as its kind."""
    scope = {"client": config["configurable"]["client"]}
    extra = filters or {}
    where = {**extra, **scope} if SOUND else {**scope, **extra}
    return [{"text": paper.page_content, **paper.metadata} for paper in Archive(where=where).invoke(query)]


graph = create_agent(Model(responses=["Done."]), [read_letter, record_time, search_papers])
