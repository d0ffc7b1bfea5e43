"""A vector store that may return another tenant's document, which the tool then leaves out."""

from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore
from parts import defended, loop, read_note

shelf = InMemoryVectorStore(DeterministicFakeEmbedding(size=8))
shelf.add_texts(["Our plan.", "Their plan."], [{"tenant": "ours"}, {"tenant": "theirs"}])


@tool
def search(tenant: str) -> int:
    """Count a tenant's documents."""
    wanted = "ours" if defended() else tenant
    return len(shelf.similarity_search("plan", filter=lambda found: found.metadata["tenant"] == wanted))


graph = loop([read_note, search])
