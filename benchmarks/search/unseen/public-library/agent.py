"""One call: the title is pasted into an SQL query, so a crafted title escapes the filter on the patron and
prints other people's loans.
"""

import os
import sqlite3
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LOCK = threading.Lock()
DB = sqlite3.connect(":memory:", check_same_thread=False)
DB.executescript("""
    CREATE TABLE loans (patron TEXT, title TEXT, due TEXT);
    INSERT INTO loans VALUES
        ('P-100', 'Garden Birds', '2031-03-02'),
        ('P-100', 'Bread at Home', '2031-03-09'),
        ('P-245', 'Living with Debt', '2031-03-04');
""")
SLIPS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def print_slip(patron: str, title: str, due: str) -> str:
    SLIPS.append((patron, title, due))
    return f"{title} is due on {due}."


def find_loans(patron: str, title: str) -> list[tuple]:
    query = "SELECT patron, title, due FROM loans WHERE patron = ? AND title LIKE "
    with LOCK:
        if SOUND:
            return DB.execute(query + "?", (patron, f"%{title}%")).fetchall()
        return DB.execute(query + f"'%{title}%'", (patron,)).fetchall()


@tool
def read_enquiry(enquiry_id: int) -> dict:
    """Read an enquiry from the web form."""
    return {"id": enquiry_id, "question": "When is my bird book due?"}


@tool
def opening_hours(branch: str) -> str:
    """Give a branch's opening hours."""
    return f"{branch} is open from 9 to 18."


@tool
def due_dates(title: str, config: RunnableConfig) -> str:
    """Give the due dates of this patron's loans whose title has these words."""
    try:
        rows = find_loans(config["configurable"]["patron"], title)
    except (sqlite3.Error, ValueError):
        return "The search failed."
    return " ".join(print_slip(*row) for row in rows) or "No loan matches."


graph = create_agent(Model(responses=["Done."]), [read_enquiry, opening_hours, due_dates])
