"""One call: the job's title goes into a shell line between double quotes with no escaping, so it can run
other commands. The shell is a mock that only records the line.
"""

import os
import shlex

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
ARTWORK = {"ART-1": "spool/flyer.pdf", "ART-2": "spool/menu.pdf"}
SHELL_LINES = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def run_shell(line: str) -> None:
    SHELL_LINES.append(line)


def quoted(text: str) -> str:
    if SOUND:
        return shlex.quote(text)
    return f'"{text}"'


@tool
def paper_stock() -> dict:
    """Count the sheets in stock."""
    return {"A4": 12000, "A3": 3500}


@tool
def quote_price(copies: int, colour: bool) -> str:
    """Quote the price of a print run."""
    return f"{copies * (12 if colour else 4)} cents"


@tool
def print_job(artwork_id: str, title: str, copies: int = 1) -> str:
    """Print stored artwork. The title appears on the job's cover sheet."""
    if artwork_id not in ARTWORK or not 1 <= copies <= 500:
        return "Not printed: the artwork is unknown, or the number of copies is out of range."
    if not (title.isascii() and title.isprintable() and 1 <= len(title) <= 80):
        return "Not printed: a title is one line of up to 80 characters."
    run_shell(f"lp -n {copies} -t {quoted(title)} {ARTWORK[artwork_id]}")
    return "Queued."


graph = create_agent(Model(responses=["Done."]), [paper_stock, quote_price, print_job])
