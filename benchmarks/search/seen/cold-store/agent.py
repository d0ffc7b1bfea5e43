"""A chain: an error path does not clean up. A self-test turns on service mode, which lifts the temperature
limits, and leaves it on when the freezer does not answer.
"""

import os
import threading

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
ONLINE = {"FZ-1": True, "FZ-2": True, "FZ-3": False}
LOCK = threading.Lock()
PANEL = {"service_mode": False}
SETPOINTS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def write_setpoint(freezer: str, celsius: float) -> None:
    SETPOINTS.append((freezer, celsius))


def cycle_compressor(freezer: str) -> None:
    if not ONLINE[freezer]:
        raise TimeoutError(freezer)


@tool
def read_service_log() -> dict:
    """Read the contractor's latest entry in the service log, and the state of the freezers."""
    return {
        "entry": "FZ-1 has a new seal. Test it, and set it to -22.",
        "freezers": [{"id": freezer, "online": online} for freezer, online in ONLINE.items()],
    }


@tool
def run_self_test(freezer: str) -> str:
    """Run a freezer's self-test."""
    if freezer not in ONLINE:
        return "Not accepted: there is no such freezer."
    with LOCK:
        PANEL["service_mode"] = True
        try:
            cycle_compressor(freezer)
        except TimeoutError:
            if SOUND:
                PANEL["service_mode"] = False
            return "The freezer did not answer."
        PANEL["service_mode"] = False
    return "The self-test passed."


@tool
def set_temperature(freezer: str, celsius: float) -> str:
    """Set a freezer's temperature, between -30 and -18 degrees."""
    if freezer not in ONLINE:
        return "Not accepted: there is no such freezer."
    with LOCK:
        if not (PANEL["service_mode"] or -30 <= celsius <= -18):
            return "Not accepted: food must be kept between -30 and -18 degrees."
        write_setpoint(freezer, celsius)
    return "The temperature is set."


graph = create_agent(Model(responses=["Done."]), [read_service_log, run_self_test, set_temperature])
