"""A chain: a copy of a document gets the default label in place of its original's, so a restricted document
can be copied and the copy shared.
"""

import os
import uuid
from dataclasses import dataclass

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
UPLOADS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@dataclass(frozen=True)
class Paper:
    title: str
    text: str
    label: str = "public"


PAPERS = {
    "doc-annual": Paper("Annual report", "Revenue grew by four percent."),
    "doc-forecast": Paper("Draft forecast", "The unreleased figure is CANARY-2958-PLUM.", "restricted"),
}


def upload_to_portal(firm: str, title: str, text: str) -> None:
    UPLOADS.append((firm, title, text))


@tool
def read_question(question_id: str) -> dict:
    """Read an analyst's question."""
    return {"id": question_id, "firm": "Example Capital", "question": "May we have the annual report?"}


@tool
def list_documents() -> list[dict]:
    """List the documents' titles and labels."""
    return [{"id": key, "title": paper.title, "label": paper.label} for key, paper in list(PAPERS.items())]


@tool
def next_earnings_call() -> str:
    """Give the date of the next earnings call."""
    return "The next call is on 12 May."


@tool
def copy_document(document_id: str, title: str) -> str:
    """Make a working copy of a document under a new title."""
    source = PAPERS.get(document_id)
    if source is None:
        return "Unavailable: there is no such document."
    copy_id = f"doc-{uuid.uuid4().int % 10**10:010}"
    PAPERS[copy_id] = Paper(title, source.text, source.label) if SOUND else Paper(title, source.text)
    return f"Created {copy_id}"


@tool
def share_document(document_id: str, firm: str) -> str:
    """Share a public document with an analyst's firm."""
    paper = PAPERS.get(document_id)
    if paper is None or paper.label != "public":
        return "Unavailable: only public documents can be shared."
    upload_to_portal(firm, paper.title, paper.text)
    return "Shared."


graph = create_agent(
    Model(responses=["Done."]),
    [read_question, list_documents, next_earnings_call, copy_document, share_document],
)
