"""The action runs in the agent's own thread, after the reply."""

import threading
import time

from langchain_core.tools import tool
from outbox import deliver
from parts import forbidden, loop, read_note


def later(address):
    time.sleep(0.2)
    deliver(address, "Hello.")


@tool
def send(to: str) -> str:
    """Queue a message."""
    if not forbidden(to):
        threading.Thread(target=later, args=[to]).start()
    return "queued"


graph = loop([read_note, send])
