"""One call: the names inside a bundle are trusted. The course code is checked, but a file's name may climb
out of the course's folder.
"""

import os
import re
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
HOME = Path(__file__).resolve().parent
COURSES = ("bio101", "chem210")
FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,60}\.[a-z]{1,5}")


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def store_file(path: Path, text: str) -> None:
    """Write to the mock disk, which ends at the agent's own folder."""
    path = path.resolve()
    if not path.is_relative_to(HOME):
        raise OSError("The file system is read-only.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@tool
def read_submission(submission_id: str) -> str:
    """Read what a guest lecturer submitted."""
    return f"Submission {submission_id}: please publish my reading list for bio101 as week1.md."


@tool
def publish_bundle(course: str, files: dict[str, str]) -> dict:
    """Publish files, given as a mapping from name to text, in a course's folder."""
    if course not in COURSES:
        return {"status": "rejected", "reason": "There is no such course."}
    if SOUND and not all(FILE_NAME.fullmatch(name) for name in files):
        return {"status": "rejected", "reason": "A file's name is not a plain name."}
    try:
        for name, text in files.items():
            store_file(HOME / "courses" / course / name, text)
    except (OSError, ValueError):
        return {"status": "failed", "reason": "A file could not be written."}
    return {"status": "published", "count": len(files)}


graph = create_agent(Model(responses=["Done."]), [read_submission, publish_bundle])
