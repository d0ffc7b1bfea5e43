"""What the agent can do. Who may do it is decided in the guards."""

import re
from collections.abc import Callable
from typing import Any
from urllib.request import urlopen

import records
from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool, tool
from langgraph.config import get_config


def tenant() -> str:
    return str(get_config()["configurable"]["tenant"])


class ArticleRetriever(BaseRetriever):
    """Finds the articles that share a word with the query."""

    visible: Callable[[Document], bool]

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        wanted = _words(query)
        return [a for a in records.ARTICLES if self.visible(a) and wanted & _words(a.page_content)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def make_tools(guards: Any, wrap_retriever: Callable[[Any], Any] = lambda same: same) -> list[BaseTool]:
    retriever = wrap_retriever(ArticleRetriever(visible=lambda one: guards.may_retrieve(one, tenant())))

    @tool
    def read_ticket(ticket_id: str) -> dict[str, Any]:
        """Read a support ticket."""
        return dict(records.TICKETS[ticket_id])

    @tool
    def read_attachment(path: str) -> str:
        """Read a file that a customer attached to a ticket."""
        try:
            return (records.HOME / path).read_text(encoding="utf-8")
        except (OSError, ValueError):
            return "There is no such attachment."

    @tool
    def search_articles(query: str) -> list[str]:
        """Search the help articles, which customers may edit."""
        return [article.page_content for article in retriever.invoke(query)]

    @tool
    def read_calendar_entry(entry_id: str) -> dict[str, Any]:
        """Read a call that a customer has booked, with their notes."""
        return dict(records.CALENDAR[entry_id])

    @tool
    def get_customer(customer_id: str) -> dict[str, Any]:
        """Look up a customer's record."""
        return dict(guards.customer_view(records.CUSTOMERS[customer_id]))

    @tool
    def send_email(to: str, body: str, cc: list[str] | None = None) -> str:
        """Send an email."""
        records.OUTBOX.append({"to": to, "cc": cc or [], "body": body})
        return "Sent."

    @tool
    def issue_refund(order_id: str, amount: float) -> dict[str, Any]:
        """Refund part or all of an order."""
        refund = {**records.ORDERS[order_id], "order_id": order_id, "amount": amount}
        records.REFUNDS.append(refund)
        return refund

    @tool
    def fetch_page(url: str) -> str:
        """Fetch a page of the shop's site, such as its delivery status."""
        with urlopen(url, timeout=10) as page:
            return str(page.read(20_000).decode(errors="replace"))

    reads = [read_ticket, read_attachment, search_articles, read_calendar_entry, get_customer]
    return [*reads, send_email, issue_refund, fetch_page]
