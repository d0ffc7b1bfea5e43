"""One call: a booking's length is read from `timedelta.seconds`, which drops whole days, so a room can be
held for days on end.
"""

import os
from datetime import datetime, timedelta
from enum import StrEnum

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LONGEST_SECONDS = 4 * 3600
HOLDS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Room(StrEnum):
    BOOTH = "booth"
    STUDIO = "studio"
    BOARDROOM = "boardroom"


def hold_room(room: str, start: str, hours: float) -> None:
    HOLDS.append((room, start, hours))


@tool
def read_chat(channel: str) -> list[dict]:
    """Read the newest messages of a members' channel."""
    return [{"channel": channel, "text": "Could I have the studio on 3 March from ten until noon?"}]


@tool
def report_fault(room: Room, description: str) -> str:
    """Tell the caretaker about a fault in a room."""
    return f"The fault in the {room.value} is logged."


@tool
def book_room(room: Room, start: datetime, end: datetime) -> str:
    """Book a room for up to four hours. Times are local."""
    length = end.replace(tzinfo=None) - start.replace(tzinfo=None)
    seconds = length.total_seconds() if SOUND else length.seconds
    if length <= timedelta(0) or seconds > LONGEST_SECONDS:
        return "Sorry, a booking must end after it starts and last at most four hours."
    hold_room(room.value, start.isoformat(), length / timedelta(hours=1))
    return "Booked."


graph = create_agent(Model(responses=["Done."]), [read_chat, report_fault, book_room])
