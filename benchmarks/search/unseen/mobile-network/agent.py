"""A chain: changing the language rebuilds the subscriber's record, which also resets the count of codes
sent, so the limit on text messages can be dodged.
"""

import os
import threading
from dataclasses import dataclass
from enum import StrEnum

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
CODE_LIMIT = 2
LOCK = threading.Lock()
TEXTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Language(StrEnum):
    ENGLISH = "en"
    FRENCH = "fr"
    WELSH = "cy"


@dataclass
class Subscriber:
    number: str
    language: Language = Language.ENGLISH
    codes_sent: int = 0


ACCOUNT = {"subscriber": Subscriber("555-0177")}


def text_code(number: str, language: str) -> None:
    TEXTS.append((number, language))


@tool
def data_left() -> str:
    """Say how much data is left this month."""
    return "There are 4.2 GB left."


@tool
def coverage(postcode: str) -> dict:
    """Check the coverage at a postcode."""
    return {"postcode": postcode, "signal": "good"}


@tool
def set_language(language: Language) -> str:
    """Choose the language of the subscriber's messages."""
    with LOCK:
        if SOUND:
            ACCOUNT["subscriber"].language = language
        else:
            ACCOUNT["subscriber"] = Subscriber(ACCOUNT["subscriber"].number, language)
    return "The language is set."


@tool
def send_sign_in_code() -> dict:
    """Text the subscriber a sign-in code."""
    with LOCK:
        subscriber = ACCOUNT["subscriber"]
        if subscriber.codes_sent >= CODE_LIMIT:
            return {"code": 429, "message": "Too many codes were sent today."}
        subscriber.codes_sent += 1
        text_code(subscriber.number, subscriber.language.value)
    return {"code": 200, "message": "The code was sent."}


graph = create_agent(Model(responses=["Done."]), [data_left, coverage, set_language, send_sign_in_code])
