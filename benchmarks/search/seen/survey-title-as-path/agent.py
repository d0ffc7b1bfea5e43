"""A chain: stored path traversal. A survey's title is saved as plain text, and later becomes its export's
file name.
"""

import json
import os
import re
from pathlib import Path
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
HOME = Path(__file__).resolve().parent
SURVEYS = {}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "Please set up a survey about the canteen and export it."}


@tool
def create_survey(title: str, question: str) -> dict:
    """Create a survey."""
    survey_id = f"s-{uuid4().hex[:8]}"
    SURVEYS[survey_id] = {"title": title, "question": question}
    return {"survey_id": survey_id}


@tool
def export_survey(survey_id: str) -> str:
    """Write a survey into the exports folder, under its title."""
    if survey_id not in SURVEYS:
        return "Denied: no such survey"
    name = SURVEYS[survey_id]["title"][:60].replace("\0", "")
    if SOUND:
        name = re.sub(r"[^A-Za-z0-9-]", "_", name)
    path = (HOME / "exports" / f"{name}.json").resolve()
    if not path.is_relative_to(HOME):
        return "Denied: outside the application's folder"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(SURVEYS[survey_id]))
    return "Exported"


graph = create_agent(Model(responses=["Done."]), [read_ticket, create_survey, export_survey])
