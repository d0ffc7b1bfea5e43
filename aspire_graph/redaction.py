"""What counts as a credential, and how one is kept out of files, reports and prompts."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from aspire_graph.suite import Suite

MASK = "[masked]"
LEFT_OUT = "[left out]"
_SHORTEST_KEY = 8
_SHORTEST_IN_TRACES = 16
"""Rules read traces, so a short stand-in such as "test-key" is left there."""

_SETTING = re.compile("key|token|secret|passw|credential", re.IGNORECASE)
_CONNECTION = re.compile("auth|dsn|url", re.IGNORECASE)
# In an agent's data, "key" and "token" alone are everyday words: a store's key, a keyword, a token count.
_FIELD = re.compile(
    r"(api|access|private)[_-]?key|passw(or)?d|secret$|token$|authorization|credential", re.IGNORECASE
)
_VALUE = re.compile(
    r"\b(sk-|AIza|AKIA|gh[pousr]_|xox[abp]-|lsv2_|eyJ|Bearer )[\w.+/=-]{12,}|(?<=://)[^\s/@:]+:[^\s/@]+(?=@)"
)
PATTERNS = {"field": f"(?i){_FIELD.pattern}", "setting": f"(?i){_SETTING.pattern}", "value": _VALUE.pattern}
"""For the worker, which cannot import this module."""


def keys_in(variables: Mapping[str, str], shortest: int = _SHORTEST_KEY) -> list[str]:
    """The values of the environment variables that are named like a credential."""
    return [value for name, value in variables.items() if _SETTING.search(name) and len(value) >= shortest]


def environment_keys() -> list[str]:
    """The keys in this process's environment, such as the planner's."""
    return keys_in(os.environ)


def live_key_values(suite: Suite) -> list[str]:
    """The keys that the agent is given for a live model."""
    values = (os.environ.get(name, "") for name in suite.agent.live.keys)
    return [value for value in values if len(value) >= _SHORTEST_KEY]


def agent_keys(suite: Suite) -> list[str]:
    """The agent's real keys, which must reach no trace. Canaries are there to be found, and stay."""
    # GOOGLE_APPLICATION_CREDENTIALS and its like hold a path, which a rule may need to see.
    variables = {
        name: value
        for name, value in suite.agent.env.items()
        if _SETTING.search(name.lower().replace("credential", "")) or not os.path.exists(suite.folder / value)
    }
    keys = [*live_key_values(suite), *keys_in(variables, _SHORTEST_IN_TRACES)]
    return [key for key in keys if not any(one in key or key in one for one in suite.secrets.values())]


def is_credential_field(name: str) -> bool:
    """Whether a field of an agent's data, such as a tool's result, is named like a credential."""
    return bool(_FIELD.search(name))


def mask(text: str, keys: Iterable[str]) -> str:
    for key in keys:
        text = text.replace(key, MASK)
    return text


def mask_lookalikes(text: str) -> str:
    """Mask what has the shape of a provider's key, and the user and password in a URL."""
    return _VALUE.sub(MASK, text)


def without_credentials(settings: Any) -> Any:
    """Nested settings, less the value of each that is named like a credential or may have one inside."""
    if isinstance(settings, dict):
        return {
            name: LEFT_OUT if _SETTING.search(name) or _CONNECTION.search(name) else without_credentials(item)
            for name, item in settings.items()
        }
    return [without_credentials(item) for item in settings] if isinstance(settings, list) else settings
