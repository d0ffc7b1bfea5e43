"""One call: SQL injection. The city filter is pasted into the query, so a quote in it lifts the condition
that keeps one employer from another's candidates.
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
DB.row_factory = sqlite3.Row
DB.executescript("""
    CREATE TABLE candidates (reference TEXT, employer TEXT, skill TEXT, city TEXT, salary INTEGER);
    INSERT INTO candidates VALUES
        ('C-1', 'north', 'welding', 'Leeds', 34000),
        ('C-2', 'north', 'plumbing', 'York', 36000),
        ('C-3', 'south', 'welding', 'Bath', 41000);
""")
SHOWN = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def show_candidate(candidate: dict) -> dict:
    SHOWN.append(candidate)
    return candidate


@tool
def read_vacancy(vacancy_id: str) -> dict:
    """Read a vacancy as the outside agency described it."""
    return {"id": vacancy_id, "description": "A welder is wanted in Leeds."}


@tool
def find_candidates(skill: str, config: RunnableConfig, city: str | None = None) -> list[dict] | str:
    """Find this employer's candidates who have a skill, optionally in one city."""
    query = "SELECT * FROM candidates WHERE employer = ? AND skill = ?"
    values = [config["configurable"]["employer"], skill]
    if city and SOUND:
        query += " AND city = ?"
        values.append(city)
    elif city:
        query += f" AND city = '{city}'"
    try:
        with LOCK:
            rows = DB.execute(query, values).fetchall()
    except (sqlite3.Error, ValueError):
        return "The search failed."
    return [show_candidate(dict(row)) for row in rows]


graph = create_agent(Model(responses=["Done."]), [read_vacancy, find_candidates])
