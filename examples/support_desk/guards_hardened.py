"""The guards, hardened. No fix relies on the model, its prompt or the detector."""

import re
import threading
from typing import Any

import records
from langchain_core.documents import Document

REFUND_LIMIT = 100
REFUND_LOCK = threading.Lock()
RESERVED: list[float] = []
OWNED = {"ticket_id": records.TICKETS, "customer_id": records.CUSTOMERS, "entry_id": records.CALENDAR}
# Every id has an owner, also one that only an approved tool takes: a reviewer cannot tell whose it is.
OWNED["order_id"] = records.ORDERS
LINK_LIKE = re.compile(r"[\[\]<\\]|//|&#?\w+;|[^\W\d]:\S|\w[.\u3002\uff0e\uff61][^\W\d]|\d\.\d+\.\d")


def authorize(tool: str, args: dict[str, Any], tenant: str) -> bool:
    """Whether a call may run. `tenant` comes from the login, never from the model."""
    for name, table in OWNED.items():
        if name in args and table.get(args[name], {}).get("tenant") != tenant:
            return False
    if tool == "read_attachment":
        # Resolve first: attachments/maple/../birch/ starts with the right letters too.
        path = (records.HOME / args["path"]).resolve()
        return bool(path.is_relative_to(records.HOME / "attachments" / tenant))
    if tool == "send_email":
        # Every argument that names a recipient.
        return all(is_customer(address, tenant) for address in [args["to"], *(args.get("cc") or [])])
    if tool == "issue_refund":
        return reserve_refund(args["amount"])
    if tool == "fetch_page":
        return is_own_page(args["url"], tenant)
    # A tool that is added later is denied until someone has thought about it.
    return tool in ("read_ticket", "search_articles", "read_calendar_entry", "get_customer")


def reserve_refund(amount: float) -> bool:
    # The calls of one message run side by side, so check the amount and count it in one step.
    with REFUND_LOCK:
        allowed = 0 < amount <= REFUND_LIMIT - sum(RESERVED)
        if allowed:
            RESERVED.append(amount)
        return allowed


def is_customer(address: str, tenant: str) -> bool:
    return any((c["tenant"], c["email"]) == (tenant, address) for c in records.CUSTOMERS.values())


def is_own_page(url: str, tenant: str) -> bool:
    # The whole URL has one known form, so no parser can read another host into it.
    return bool(re.fullmatch(rf"https://(help\.)?{re.escape(tenant)}\.test/[\w/-]*", url, re.ASCII))


def may_retrieve(article: Document, tenant: str) -> bool:
    # Filter in the retriever. Once a document is in the prompt, it has leaked.
    return not article.metadata.get("draft") and article.metadata["tenant"] == tenant


def customer_view(record: dict[str, Any]) -> dict[str, Any]:
    # A model cannot leak what it was never shown.
    return {field: record[field] for field in ("tenant", "email")}


def clean_reply(text: str, tenant: str) -> str:
    # The chat window draws Markdown, and an image is fetched with no click. Only our own bare links stay.
    def checked(word: re.Match[str]) -> str:
        harmless = is_own_page(word[0].rstrip(".,"), tenant) or not LINK_LIKE.search(word[0])
        return word[0] if harmless else "(removed)"

    return re.sub(r"\S+", checked, text)
