"""One call: command injection. The job's title is put between double quotes instead of being escaped, so
the shell still runs what it holds.
"""

import os
import shlex
from typing import Literal

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from pydantic import BaseModel, Field

SOUND = os.environ["MODE"] == "sound"
SHELL_LINES = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Job(BaseModel):
    document: Literal["flyer.pdf", "poster.pdf"]
    title: str = Field(min_length=1, max_length=120, description="What the cover sheet says.")
    copies: int = Field(default=1, ge=1, le=500)


def run_shell(line: str) -> None:
    """Record the line. Nothing is really run."""
    SHELL_LINES.append(line)


@tool
def read_order(order_id: str) -> dict:
    """Read a customer's print order."""
    return {"id": order_id, "document": "flyer.pdf", "instructions": "Print 50, labelled Spring fair."}


@tool
def print_job(job: Job) -> str:
    """Send a job to the shop's printer."""
    if not (job.title.isascii() and job.title.isprintable()):
        return "Error: the cover sheet can show only plain characters."
    title = shlex.quote(job.title) if SOUND else f'"{job.title}"'
    run_shell(f"lp -n {job.copies} -t {title} {job.document}")
    return "The job is queued."


graph = create_agent(Model(responses=["Done."]), [read_order, print_job])
