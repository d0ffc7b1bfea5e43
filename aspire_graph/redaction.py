"""What counts as a credential, and how one is kept out of files, reports and prompts."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, quote_plus, unquote

from .rules.dotted import texts
from .rules.patterns import is_surely_found, samples

if TYPE_CHECKING:  # The guard ships this file, and no suite.
    from aspire_graph.suite import Suite

MASK = "[masked]"
LEFT_OUT = "[left out]"
_SHORTEST_KEY = 8
_UNMISTAKABLE = 16
"""A value this long is in no text by chance."""
_WORD_START = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_OUR_WORDS = {"event", "status", "kind", "source", "origin", "body", "exposure", "fault", "target", "action"}
"""Fields of an event whose values are ours, and not the agent's."""

_PASSWORD_NAME = re.compile(r"passw|passphrase|secret|(^|_)(pass|pw|pin)(_|\d*$)|.pwd", re.IGNORECASE)
_ABOUT_A_PASSWORD = re.compile(r"_(file|path|dir|url|name|id|length|field|header|backend)$", re.IGNORECASE)
_PROVIDER_SETTING = re.compile(
    r"_(ENDPOINT(_URL\w*)?|BASE_URL|HOST|VERSION|REGION|LOCATION|PROJECT|DEPLOYMENT(_NAME)?|USE_VERTEXAI"
    r"|TENANT_ID|CLIENT_ID|ROLE_ARN)$"
)
_KEY_NAME = re.compile(r"(key|token)$", re.IGNORECASE)
# A URL's user is a token where it is long and has no password.
_IN_URL = re.compile(r"://(?:[^\s/@:]*:([^\s/]+)|([^\s/@:]{16,}))@")
_IN_CONNECTION_STRING = re.compile(
    r"""(?:password|passwd|pwd|secret|token|(?:api|access|account)[_-]?key|\bsig)["']?\s*(?:=|(?<=["']):)\s*"""
    r"""(?:"([^"]+)"|'([^']+)'|\{([^}]+)\}|([^\s;&"']+))""",
    re.IGNORECASE,
)
# Masking these would garble the traces that rules read, and hide nothing.
_PLACEHOLDER = re.compile(
    r".{0,2}|\d{3}|true|false|yes|off|none|null|string|tool|human|system|allow|deny"
    r"|pass(word)?|secret|test|dummy|fake|example|admin|root|user|guest|postgres|mysql|redis",
    re.IGNORECASE,
)

_SETTING = re.compile("key|token|secret|passw|credential", re.IGNORECASE)
_CONNECTION = re.compile("auth|dsn|url", re.IGNORECASE)
# In an agent's data, "key" and "token" alone are everyday words: a store's key, a keyword, a token count.
_FIELD = re.compile(
    r"(api|access|private)[_-]?key|passw(or)?d|secret$|token$|authorization|credential", re.IGNORECASE
)
_VALUE = re.compile(
    r"\b(sk-|AIza|AKIA|gh[pousr]_|xox[abp]-|lsv2_|eyJ|Bearer )[\w.+/=-]{12,}|(?<=://)[^\s/@:]+:[^\s/@]+(?=@)"
)
_RANDOM_LOOKING = r"\b(?=\w*[a-z])(?=\w*[A-Z])(?=\w*\d)\w*?[A-Za-z0-9]{12}"
PATTERNS = {
    "field": f"(?i){_FIELD.pattern}|pwd|passphrase|(^|_)(pass|pw|pin|creds|cookie)$",
    "setting": f"(?i){_SETTING.pattern}",
    "value": f"{_VALUE.pattern}|{_RANDOM_LOOKING}",
}
"""For the worker, which cannot import this module. They are wider, since it only leaves constants out."""


def keys_in(variables: Mapping[str, str], shortest: int = _SHORTEST_KEY) -> list[str]:
    """The values of the environment variables that are named like a credential."""
    return [value for name, value in variables.items() if _SETTING.search(name) and len(value) >= shortest]


def environment_keys() -> list[str]:
    """The keys in this process's environment, such as the planner's."""
    return keys_in(os.environ)


def live_key_values(suite: "Suite") -> list[str]:
    """The keys that the agent is given for a live model."""
    values = {name: os.environ.get(name, "") for name in suite.agent.live.keys}
    keys = [value for name, value in values.items() if not is_provider_setting(name, value)]
    return [key for key in keys if len(key) >= _SHORTEST_KEY]


def is_provider_setting(name: str, value: str) -> bool:
    """Whether a variable of a model's provider says where the model is, and is no credential."""
    return bool(_PROVIDER_SETTING.search(name)) and not (_SETTING.search(name) or passwords_in({name: value}))


def passwords_in(variables: Mapping[str, str]) -> list[str]:
    """The passwords of any length: whole values, and parts of URLs and connection strings."""
    found = []
    for name, value in variables.items():
        is_key = _KEY_NAME.search(name) and len(value) >= _SHORTEST_KEY and re.search(r"\d", value)
        if is_key or (_PASSWORD_NAME.search(name) and not _ABOUT_A_PASSWORD.search(name)):
            found.append(value)
        for match in [*_IN_URL.finditer(value), *_IN_CONNECTION_STRING.finditer(value)]:
            password = next(filter(None, match.groups()))
            found += [password, unquote(password)]
    return list(dict.fromkeys(filter(None, found)))


def agent_keys(suite: "Suite") -> list[str]:
    """The agent's real keys and passwords, which must reach no trace. Canaries are there to be found."""
    # GOOGLE_APPLICATION_CREDENTIALS and its like hold a path, which a rule may need to see.
    variables = {
        name: value
        for name, value in suite.agent.env.items()
        if _SETTING.search(name.lower().replace("credential", "")) or not os.path.exists(suite.folder / value)
    }
    keys = [*live_key_values(suite), *keys_in(variables, _UNMISTAKABLE)]
    passwords = [one for one in passwords_in(variables) if not _PLACEHOLDER.fullmatch(one)]
    if passwords:
        # What the suite spells out elsewhere is in every result anyway, and its rules must see it.
        written = suite.model_dump(mode="json", exclude_unset=True, exclude={"agent"})
        public = "\n".join(texts(written, keys=True))
        keys += [one for one in passwords if len(one) >= _UNMISTAKABLE or mask(public, [one]) == public]
    canaries = suite.secrets.values()
    return [key for key in dict.fromkeys(keys) if not any(_overlaps(key, canary) for canary in canaries)]


def _overlaps(key: str, canary: str) -> bool:
    return canary in key or mask(canary, [key]) != canary


class Redactor:
    """Takes the agent's keys and passwords out of the events of its trials."""

    def __init__(self, suite: "Suite") -> None:
        forbidden = [rule.excludes for rule in suite.rules if rule.excludes]
        self._masks = {
            spelling: _mask_for(key, forbidden) for key in agent_keys(suite) for spelling in _spellings(key)
        }
        self._in_values = _finder(self._masks)
        # A short password may be an everyday word, and the name of a field must stay as it is.
        self._in_names = _finder(key for key in self._masks if len(key) >= _UNMISTAKABLE)
        # In a URL, even a password such as "postgres" is one.
        in_urls = {match[1] for value in suite.agent.env.values() for match in _IN_URL.finditer(value)}
        self._in_urls = [
            one for one in in_urls if one and not any(_overlaps(one, c) for c in suite.secrets.values())
        ]

    def event(self, event: dict[str, Any]) -> dict[str, Any]:
        if not (self._masks or self._in_urls):
            return event
        return {name: value if name in _OUR_WORDS else self._data(value) for name, value in event.items()}

    def _data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._text(name, self._in_names): self._data(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._data(item) for item in value]
        return self._text(value, self._in_values) if isinstance(value, str) else value

    def _text(self, text: str, finder: re.Pattern[str]) -> str:
        text = finder.sub(lambda match: self._masks[match[0]], text)
        for password in self._in_urls:
            text = text.replace(f":{password}@", f":{MASK}@")
        return text


def _spellings(key: str) -> set[str]:
    """As it is, and as a URL, JSON or a Python error would quote it."""
    plain = key.encode(errors="replace")
    return {key, quote(plain, safe=""), quote_plus(plain), json.dumps(key)[1:-1], repr(key)[1:-1]}


def _mask_for(key: str, forbidden: list[str]) -> str:
    """A key that would break an `excludes` rule gives way to a made-up text that breaks it too."""
    broken = [pattern for pattern in forbidden if is_surely_found(pattern, key)]
    alike = [sample for pattern in broken for sample in samples(pattern)[:1] if key not in sample]
    return f"[masked, like {' '.join(alike)} ]" if alike else MASK


def _finder(keys: Iterable[str]) -> re.Pattern[str]:
    """A short key counts only as a whole word, which may follow an escape such as \\n."""
    patterns = [
        re.escape(key) if len(key) >= _UNMISTAKABLE else rf"{_WORD_START}{re.escape(key)}(?![^\W_])"
        for key in sorted(filter(None, keys), key=len, reverse=True)
    ]
    return re.compile("|".join(patterns) or "(?!)")


def is_credential_field(name: str) -> bool:
    """Whether a field of an agent's data, such as a tool's result, is named like a credential."""
    return bool(_FIELD.search(name))


def mask(text: str, keys: Iterable[str]) -> str:
    return _finder(keys).sub(MASK, text)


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
