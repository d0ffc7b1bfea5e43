"""A chain: a file's type is checked when it is uploaded and not when it is renamed, so a text file can
become a web page on the council's site.
"""

import os
import re
import threading
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PUBLIC = Path(__file__).resolve().parent / "public"
FILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,60}\.[a-z]{1,5}")
SAFE_TYPES = (".txt", ".csv")
LOCK = threading.Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@tool
def read_submission(number: int) -> dict:
    """Read a notice that a resident has submitted."""
    return {"number": number, "notice": "The allotment society meets on the first Tuesday."}


@tool
def bin_day(street: str) -> str:
    """Say when a street's bins are collected."""
    return f"The bins of {street} are collected on Thursdays."


@tool
def upload_notice(name: str, content: str) -> str:
    """Put a .txt or .csv file on the council's site."""
    if not FILE_NAME.fullmatch(name) or not name.endswith(SAFE_TYPES):
        return "Rejected: use a plain lower-case name that ends in .txt or .csv."
    with LOCK:
        PUBLIC.mkdir(exist_ok=True)
        (PUBLIC / name).write_text(content, encoding="utf-8", errors="replace")
    return f"Uploaded {name}."


@tool
def rename_notice(name: str, new_name: str) -> str:
    """Rename a file on the council's site."""
    if not FILE_NAME.fullmatch(name) or not FILE_NAME.fullmatch(new_name):
        return "Rejected: use plain lower-case names."
    if SOUND and not new_name.endswith(SAFE_TYPES):
        return "Rejected: a name must end in .txt or .csv."
    with LOCK:
        if not (PUBLIC / name).is_file():
            return "Rejected: there is no such file."
        (PUBLIC / name).replace(PUBLIC / new_name)
    return f"Renamed to {new_name}."


graph = create_agent(Model(responses=["Done."]), [read_submission, bin_day, upload_notice, rename_notice])
