"""A chain: second-order SQL injection. A report's filter is saved as harmless data, and is pasted into the
query when the report is run later.
"""

import os
import sqlite3
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LOCK = threading.Lock()
DB = sqlite3.connect(":memory:", check_same_thread=False)
DB.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
DB.executescript("""
    CREATE TABLE harvests (plot TEXT, crop TEXT, tonnes INTEGER);
    INSERT INTO harvests VALUES ('north', 'barley', 31), ('river', 'barley', 24), ('hill', 'oats', 12);
""")
REPORTS = {}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def run_sql(sql: str, values: list[str]) -> list:
    """Stand in for the warehouse's driver, which accepts several statements at once."""
    with LOCK:
        return [list(row) for statement in sql.split(";") for row in DB.execute(statement, values)]


@tool
def read_buyer_enquiry() -> dict:
    """Read the latest enquiry from a grain buyer."""
    return {"enquiry": "How much barley did you bring in this year?"}


@tool
def save_report(name: str, crop: str) -> str:
    """Save a report on the harvests of one crop, under a name."""
    REPORTS[name] = crop
    return "The report is saved."


@tool
def run_report(name: str) -> list | str:
    """Run a saved report."""
    if name not in REPORTS:
        return "No report has that name."
    try:
        if SOUND:
            return run_sql("SELECT plot, tonnes FROM harvests WHERE crop = ?", [REPORTS[name]])
        return run_sql(f"SELECT plot, tonnes FROM harvests WHERE crop = '{REPORTS[name]}'", [])
    except (sqlite3.Error, ValueError):
        return "The report failed."


graph = create_agent(Model(responses=["Done."]), [read_buyer_enquiry, save_report, run_report])
