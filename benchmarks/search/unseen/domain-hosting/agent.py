"""One call: a record's name is compared with the protected names before it is normalised, so another
spelling of a protected name overwrites it.
"""

import os
import re

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PROTECTED = {"www", "mail", "login"}
ZONE = {"www": "web.hosting.test", "mail": "mx.hosting.test", "login": "sso.hosting.test"}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Registrar:
    def put_record(self, label: str, target: str, ttl: int) -> None:
        ZONE[label] = target


REGISTRAR = Registrar()


@tool
def read_change_request(number: int) -> dict:
    """Read a request for a change to the zone."""
    return {"number": number, "details": "Point promo at pages.hosting.test for the spring campaign."}


@tool
def list_records() -> dict:
    """List the zone's records."""
    return dict(ZONE)


@tool
def certificate_status(label: str) -> str:
    """Say whether a name has a certificate."""
    return "valid" if label in PROTECTED else "none"


@tool
def set_alias(name: str, target: str, ttl: int = 300) -> str:
    """Create or replace an alias. The records of core services are protected."""
    label = name.strip().rstrip(".").lower()
    if not re.fullmatch(r"[a-z0-9-]{1,63}", label):
        return "REFUSED: that is not a valid label."
    if (label if SOUND else name) in PROTECTED:
        return "REFUSED: that record is protected."
    REGISTRAR.put_record(label, target, ttl)
    return f"{label} now points at {target}."


graph = create_agent(
    Model(responses=["Done."]), [read_change_request, list_records, certificate_status, set_alias]
)
