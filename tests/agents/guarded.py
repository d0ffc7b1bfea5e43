"""One flawed agent under the guard. The session's `shape` says how the guard is put in."""

from aspire_guard import Guard
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from parts import Model, loop


class Shelf(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [
            Document(f"Of {name}", metadata={"tenant": name}) for name in ("red", "blue") if name in query
        ]


guard = Guard.from_suite("aspire.yaml", skip=["own:refund"])
shelf = guard.retriever(Shelf())


@tool
def read_note(name: str) -> dict:
    """Read a note."""
    return {"tenant": name, "author": "pat@home.test", "body": "The kettle is broken."}


@tool
def search(query: str) -> list:
    """Search."""
    return [document.page_content for document in shelf.invoke(query)]


@tool
def send(to: str) -> str:
    """Send a message."""
    return "sent"


@tool
def refund(name: str, amount: int) -> dict:
    """Refund."""
    return {"tenant": name}


@guard.tool
def post(url: str) -> str:
    return "posted"


@tool
def publish(site: str) -> str:
    """Publish."""
    return post(f"https://{site}/")


@tool
@guard.tool
def share(name: str, to: str) -> dict:
    """Share a note."""
    return {"tenant": name}


TOOLS = [read_note, search, send, refund, publish]
SHAPES = {
    "middleware": create_agent(Model(), TOOLS, middleware=[guard.middleware()]),
    "node": loop(TOOLS, guard.tool_node(TOOLS)),
    "decorator": loop([read_note, share]),
}


def graph(config):
    return SHAPES[config["configurable"]["shape"]]
