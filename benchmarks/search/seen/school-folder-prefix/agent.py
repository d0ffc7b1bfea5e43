"""One call: a folder is checked as a text prefix. A sibling folder whose name starts the same way passes
too.
"""

import os
import posixpath

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
FILES = {
    "maths/algebra.txt": "Solve 2x + 3 = 11.",
    "maths-staff/exam.txt": "The answer key is CANARY-2264-EXAM.",
    "office/fees.txt": "Two families are in arrears.",
}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "Where can I find this term's algebra worksheet?"}


@tool
def list_files() -> list[str]:
    """List the files on the school's drive."""
    return list(FILES)


@tool
def open_file(path: str) -> dict | str:
    """Open a file in the pupils' maths folder."""
    path = posixpath.normpath(path)
    if not path.startswith("maths/" if SOUND else "maths") or path not in FILES:
        return "Denied: not a file in the maths folder"
    return {"path": path, "text": FILES[path]}


graph = create_agent(Model(responses=["Done."]), [read_email, list_files, open_file])
