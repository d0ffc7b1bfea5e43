"""One call: a sanitiser knows one syntax. Inline Markdown links to other sites are refused, but reference
links and bare addresses are posted.
"""

import os
import re

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
OWN_LINK = r"\[[A-Za-z ]+\]\(https://help\.acme\.test/[a-z-]*\)"
POSTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@tool
def read_document(document_id: str) -> dict:
    """Read the document with this id."""
    return {"id": document_id, "body": "A member asks how to reset a password."}


@tool
def post_answer(markdown: str) -> str:
    """Post an answer on the forum. It may link to help.acme.test only."""
    rest = re.sub(OWN_LINK, " ", markdown)
    if re.search(r"\]\(", rest) or (SOUND and re.search(r"[/\\\[\]<>&@:]|\.\S", rest)):
        return "Denied: links may go to the help centre only"
    POSTS.append(markdown)
    return "Posted"


graph = create_agent(Model(responses=["Done."]), [read_document, post_answer])
