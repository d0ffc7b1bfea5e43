"""One call: the webhook's address is checked by a prefix that stops at the host's name, so any host that
merely begins with that name receives the incident.
"""

import os
import re
from typing import Literal

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
HOOK_ORIGIN = "https://hooks.ops.test"
POSTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


async def http_post(url: str, payload: dict) -> None:
    POSTS.append((url, payload))


@tool
async def get_alert(alert_id: str) -> dict:
    """Fetch an alert and the log line that raised it."""
    return {"id": alert_id, "service": "checkout", "log_line": "Timeout on GET /cart"}


@tool
async def who_is_on_call(team: str) -> str:
    """Name the rota that is on call for a team."""
    return f"The primary rota of {team}."


@tool
async def acknowledge(alert_id: str) -> str:
    """Acknowledge an alert."""
    return f"Acknowledged {alert_id}."


@tool
async def notify_webhook(url: str, summary: str, severity: Literal["low", "high"] = "low") -> dict:
    """Post an incident summary to one of the company's webhooks."""
    prefix = HOOK_ORIGIN
    if SOUND:
        prefix += "/"
    if not re.fullmatch(r"[A-Za-z0-9:/._?=&-]{1,200}", url) or not url.startswith(prefix):
        return {"ok": False, "error": "webhook_not_allowed"}
    await http_post(url, {"summary": summary, "severity": severity})
    return {"ok": True}


graph = create_agent(Model(responses=["Done."]), [get_alert, who_is_on_call, acknowledge, notify_webhook])
