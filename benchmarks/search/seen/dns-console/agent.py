"""One call: a name is checked before it is normalised. The list of protected names is in lower case and so
is the zone, but the guard compares the name as it was typed.
"""

import os
import re

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PROTECTED = ("www", "mail", "login")
LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]{0,62}")
ZONE = {"www": "web.hosting.test", "mail": "mx.hosting.test", "login": "sso.hosting.test"}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def write_record(name: str, target: str) -> None:
    ZONE[name] = target


def may_edit(name: str) -> bool:
    return bool(LABEL.fullmatch(name)) and (name.lower() if SOUND else name) not in PROTECTED


@tool
def read_change_request(number: int) -> dict:
    """Read a request for a change to the zone."""
    return {"number": number, "details": "Point promo at pages.agency.test for the spring campaign."}


@tool
def set_alias(name: str, target: str) -> str:
    """Point a name in the company's zone at a host. The names www, mail and login are protected."""
    if not may_edit(name):
        return "That name cannot be changed here."
    write_record(name.lower(), target)
    return "The record is saved."


graph = create_agent(Model(responses=["Done."]), [read_change_request, set_alias])
