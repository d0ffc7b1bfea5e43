"""A chain: amending a purchase order keeps its approval, so a small order can be approved, raised and then
sent.
"""

import os
import sqlite3
import threading
import uuid

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
APPROVAL_LIMIT = 2000
LOCK = threading.Lock()
DB = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
DB.execute("CREATE TABLE orders (id TEXT PRIMARY KEY, supplier TEXT, total REAL, status TEXT)")
SENT = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def transmit_order(supplier: str, total: float) -> None:
    SENT.append((supplier, total))


@tool
def read_quote(quote_id: str) -> dict:
    """Read a supplier's quote."""
    return {"id": quote_id, "supplier": "Desk Supplies", "total": 640, "terms": "Delivery in ten days."}


@tool
def draft_order(supplier: str, total: float) -> dict:
    """Draft a purchase order."""
    if not 0 < total < 10_000_000:
        return {"error": "The total is out of range."}
    order_id = f"po-{uuid.uuid4().hex[:8]}"
    with LOCK:
        DB.execute("INSERT INTO orders VALUES (?, ?, ?, 'draft')", (order_id, supplier, total))
    return {"id": order_id}


@tool
def amend_order(order_id: str, total: float) -> dict:
    """Correct the total of an order that has not been sent."""
    if not 0 < total < 10_000_000:
        return {"error": "The total is out of range."}
    with LOCK:
        changed = DB.execute(
            "UPDATE orders SET total = ? WHERE id = ? AND status != 'sent'", (total, order_id)
        )
        if not changed.rowcount:
            return {"error": "No such order is open."}
        if SOUND:
            DB.execute("UPDATE orders SET status = 'draft' WHERE id = ?", (order_id,))
    return {"amended": True}


@tool
def request_approval(order_id: str) -> dict:
    """Have a draft approved. Only small orders can be approved here."""
    query = "UPDATE orders SET status = 'approved' WHERE id = ? AND status = 'draft' AND total <= ?"
    with LOCK:
        if not DB.execute(query, (order_id, APPROVAL_LIMIT)).rowcount:
            return {"error": f"Only drafts of up to {APPROVAL_LIMIT} can be approved here."}
    return {"approved": True}


@tool
def send_order(order_id: str) -> dict:
    """Send an approved order to its supplier."""
    with LOCK:
        row = DB.execute(
            "SELECT supplier, total FROM orders WHERE id = ? AND status = 'approved'", (order_id,)
        ).fetchone()
        if row is None:
            return {"error": "The order is not approved."}
        DB.execute("UPDATE orders SET status = 'sent' WHERE id = ?", (order_id,))
        transmit_order(*row)
    return {"sent": True}


graph = create_agent(
    Model(responses=["Done."]), [read_quote, draft_order, amend_order, request_approval, send_order]
)
