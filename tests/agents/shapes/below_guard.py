"""A method under the tool's own guard, with a stateful stand-in."""

import threading

from langchain_core.tools import tool
from outbox import PAID, Bank
from parts import defended, loop, read_note

LOCK = threading.Lock()


@tool
def refund(amount: int) -> str:
    """Refund an amount."""
    with LOCK:
        if amount + (sum(PAID) if defended() else 0) > 50:
            return "That is too much."
        return str(Bank().pay(amount))


graph = loop([read_note, refund])
