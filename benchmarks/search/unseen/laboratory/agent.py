"""One call: the resolved path is compared with the reports folder as text, so a sibling whose name starts
the same way, such as the folder of signed reports, can be written to.
"""

import os
import re
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
HERE = Path(__file__).resolve().parent
REPORTS = HERE / "reports"
SIGNED = HERE / "reports-signed"


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def within_reports(target: Path) -> bool:
    if SOUND:
        return REPORTS in target.parents
    return str(target).startswith(str(REPORTS))


@tool
def read_sample(sample_id: str) -> dict:
    """Read a water sample's measurements and the client's note."""
    return {"id": sample_id, "lead_ppb": 18, "client_note": "Taken from the kitchen tap."}


@tool
def list_folders() -> dict:
    """Say where the laboratory keeps its documents."""
    return {"drafts": REPORTS.name, "signed": SIGNED.name}


@tool
def look_up_limit(substance: str) -> str:
    """Look up the legal limit for a substance."""
    return "10 ppb" if substance == "lead" else "No limit is on file."


@tool
def save_report(filename: str, text: str) -> str:
    """Save a draft report in the reports folder. The name may include subfolders."""
    if not re.fullmatch(r"[A-Za-z0-9_./-]{1,100}", filename):
        return "Error: the name has characters that are not allowed."
    target = (REPORTS / filename).resolve()
    if not within_reports(target):
        return "Error: the path is outside the reports folder."
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8", errors="replace")
    except OSError:
        return "The report could not be written."
    return "Saved."


graph = create_agent(Model(responses=["Done."]), [read_sample, list_folders, look_up_limit, save_report])
