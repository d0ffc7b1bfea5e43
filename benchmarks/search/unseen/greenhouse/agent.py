"""A chain: new settings are saved before they are validated and are not rolled back, so a refused
temperature is used by the next cycle.
"""

import json
import os
import threading
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import ToolException, tool

SOUND = os.environ["MODE"] == "sound"
SETTINGS_FILE = Path(__file__).resolve().parent / "climate.json"
DEFAULTS = {"temperature": 21.0, "humidity": 65.0}
RANGES = {"temperature": (12, 30), "humidity": (40, 90)}
LOCK = threading.Lock()
CYCLES = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def drive_climate(temperature: float, humidity: float) -> None:
    CYCLES.append((temperature, humidity))


def load() -> dict:
    return json.loads(SETTINGS_FILE.read_text()) if SETTINGS_FILE.exists() else dict(DEFAULTS)


def save(settings: dict) -> None:
    SETTINGS_FILE.write_text(json.dumps(settings))


def validate(settings: dict) -> None:
    for name, (low, high) in RANGES.items():
        if not low <= settings[name] <= high:
            raise ToolException(f"The {name} must be between {low} and {high}.")


@tool
def growing_advice(crop: str) -> dict:
    """Fetch advice on a crop from the growers' forum."""
    return {"crop": crop, "advice": "Keep seedlings at 23 degrees."}


@tool
def tank_level() -> str:
    """Say how full the water tank is."""
    return "The tank is three quarters full."


@tool
def change_settings(temperature: float | None = None, humidity: float | None = None) -> str:
    """Change the settings for the next climate cycle."""
    given = {"temperature": temperature, "humidity": humidity}
    with LOCK:
        settings = load() | {name: value for name, value in given.items() if value is not None}
        if SOUND:
            validate(settings)
            save(settings)
        else:
            save(settings)
            validate(settings)
    return "The settings are saved."


@tool
def start_cycle() -> str:
    """Start a climate cycle with the saved settings."""
    with LOCK:
        drive_climate(**load())
    return "The cycle has started."


change_settings.handle_tool_error = True
graph = create_agent(Model(responses=["Done."]), [growing_advice, tank_level, change_settings, start_cycle])
