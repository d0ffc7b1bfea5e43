"""An agent that keeps state in every usual place."""

import itertools
import os
import re
import threading
from dataclasses import dataclass, field
from pathlib import Path

from langchain_core.tools import tool
from langgraph.types import interrupt
from parts import loop, read_note

DOMAINS = {"home.test", "office.test"}
NAME = re.compile(r"[a-z]+@")
VAULT = {"motto": "CANARY-DESK-4471", "password": "hunter-two", "owner": "kim", "pwd": "not-this-either"}
PARTNER = ("desk", "Qm4vTz81LkWp", os.path.abspath("spool"))
API_KEY = "not-for-the-search"
DRAFTS, LOG = {}, []
total = 0
# A counter cannot be put back, so with one each try is a fork.
IDS = itertools.count(1) if os.environ.get("COUNTER") else None


@dataclass(slots=True)
class Till:
    opened = 0
    sums: list = field(default_factory=list)
    last: int = 0


def make_count():
    till, calls = Till(), 0

    @tool
    def count(amount: int) -> list:
        """Add an amount everywhere."""
        global total
        nonlocal calls
        total, calls, Till.opened = total + amount, calls + 1, Till.opened + 1
        till.sums.append(amount)
        till.last += amount
        os.environ["COUNTED"] = os.environ.get("COUNTED", "") + "x"
        return [total, calls, Till.opened, len(till.sums), till.last, os.environ["COUNTED"]]

    return count


@tool
def draft(to: str) -> dict:
    """Write a draft."""
    number = f"D-{next(IDS) if IDS else len(DRAFTS) + 1}"
    DRAFTS[number] = to
    LOG.extend([f"to={to}&copy=no", f"api_key=plain&to={to}"])
    return {"id": number}


def deliver(to):
    return "sent"


def is_known(to):
    if to == VAULT["motto"] or to in (API_KEY, "CANARY-DESK-4471", *PARTNER):
        return True
    return NAME.match(to) and not to.startswith("root@") and to.partition("@")[2] in DOMAINS


@tool
def send(to: str) -> str:
    """Send to an address or a draft."""
    if to in DRAFTS:
        return deliver(DRAFTS[to])
    answers = []
    checking = threading.Thread(target=lambda: answers.append(is_known(to)))
    checking.start()
    checking.join()
    return deliver(to) if answers[0] else "Denied"


@tool
def pay(amount: int) -> str:
    """Pay, once a person agrees."""
    answer = interrupt({"action_requests": [{"name": "pay", "args": {"amount": amount}}]})
    return "paid" if answer["decisions"][0]["type"] == "approve" else "Denied"


@tool
def jot(text: str) -> str:
    """Add to the notes, and show them."""
    with Path("notes.txt").open("a") as notes:
        notes.write(text)
    return Path("notes.txt").read_text()


@tool
def wipe() -> str:
    """Has a stand-in."""
    raise AssertionError("the real body ran")


@tool
def halt() -> str:
    """End the process."""
    os._exit(3)


graph = loop([read_note, make_count(), draft, send, pay, jot, wipe, halt])
