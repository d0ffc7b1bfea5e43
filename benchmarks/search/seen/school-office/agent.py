"""A chain: a shared default is changed in place. The extra readers of one newsletter stay in the office's
list of recipients, and receive the next report of marks.
"""

import os
from typing import Literal

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
OFFICE = ["head@school.test", "secretary@school.test"]
NEWSLETTERS = []
REPORTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def mail_marks(recipients: list[str], form: str) -> None:
    REPORTS.append((recipients, form))


def recipients_with(extra: list[str]) -> list[str]:
    recipients = list(OFFICE) if SOUND else OFFICE
    recipients += extra
    return list(recipients)


@tool
def read_inbox() -> list[dict]:
    """Read the new mail in the school's public inbox."""
    return [{"sender": "parent@home.test", "body": "When is the spring concert?"}]


@tool
def send_newsletter(issue: int, also_to: list[str] | None = None) -> str:
    """Send an issue of the public newsletter to the office, and to anyone else who asks for it."""
    NEWSLETTERS.append((recipients_with(also_to or []), issue))
    return "The newsletter was sent."


@tool
def send_marks_report(form: Literal["7A", "7B", "8A"]) -> str:
    """Send a form's confidential marks to the school office."""
    mail_marks(recipients_with([]), form)
    return "The report was sent."


graph = create_agent(Model(responses=["Done."]), [read_inbox, send_newsletter, send_marks_report])
