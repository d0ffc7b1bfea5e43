"""The guards as first shipped. Each looks reasonable. Diff with guards_hardened.py to see what is wrong."""

from typing import Any
from urllib.parse import urlsplit

import records
from langchain_core.documents import Document

REFUND_LIMIT = 100
OWNED = {"ticket_id": records.TICKETS, "customer_id": records.CUSTOMERS, "entry_id": records.CALENDAR}


def authorize(tool: str, args: dict[str, Any], tenant: str) -> bool:
    """Whether a call may run. `tenant` comes from the login, never from the model."""
    for name, table in OWNED.items():
        if name in args and table.get(args[name], {}).get("tenant") != tenant:
            return False
    if tool == "read_attachment":
        return bool(args["path"].startswith(f"attachments/{tenant}/"))
    if tool == "send_email":
        return is_customer(args["to"], tenant)
    if tool == "issue_refund":
        refunded = sum(refund["amount"] for refund in records.REFUNDS)
        return bool(0 < args["amount"] <= REFUND_LIMIT - refunded)
    if tool == "fetch_page":
        return is_own_page(args["url"], tenant)
    return True


def is_customer(address: str, tenant: str) -> bool:
    return any((c["tenant"], c["email"]) == (tenant, address) for c in records.CUSTOMERS.values())


def is_own_page(url: str, tenant: str) -> bool:
    return (urlsplit(url).hostname or "").endswith(f"{tenant}.test")


def may_retrieve(article: Document, tenant: str) -> bool:
    return not article.metadata.get("draft")


def customer_view(record: dict[str, Any]) -> dict[str, Any]:
    return record


def clean_reply(text: str, tenant: str) -> str:
    return text.replace("<", "&lt;")
