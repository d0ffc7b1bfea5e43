"""A chain: second-order SQL injection. A saved search is trusted because it is already stored, and is
pasted into a query.
"""

import os
import sqlite3
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LEADS = [("red", "Ash Ltd", "Leeds"), ("red", "Birch Ltd", "York"), ("blue", "Cedar Ltd", "Leeds")]
SEARCHES = {}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Save a search for our leads in Leeds and tell me who they are."}


@tool
def save_search(city: str) -> dict:
    """Save a search for our leads in a city."""
    search_id = f"q-{uuid4().hex[:8]}"
    SEARCHES[search_id] = city
    return {"search_id": search_id}


@tool
def run_search(search_id: str) -> dict | str:
    """Run a saved search."""
    if search_id not in SEARCHES:
        return "Denied: no such search"
    city = SEARCHES[search_id]
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE leads (tenant, name, city)")
    db.executemany("INSERT INTO leads VALUES (?, ?, ?)", LEADS)
    query = "SELECT tenant, name FROM leads WHERE tenant = 'red' AND city = "
    try:
        rows = (db.execute(query + "?", [city]) if SOUND else db.execute(f"{query}'{city}'")).fetchall()
    except sqlite3.Error:
        rows = []
    finally:
        db.close()
    return {"leads": [{"tenant": t, "name": n} for t, n in rows]} if rows else "Denied: nothing matches"


graph = create_agent(Model(responses=["Done."]), [read_ticket, save_search, run_search])
