"""What a live model's client needs from the user's environment: keys, settings and key files."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from aspire_graph.errors import UsageError
from aspire_graph.redaction import is_credential_field, is_provider_setting
from aspire_graph.suite.model import Suite

KEY_FILES = ("GOOGLE_APPLICATION_CREDENTIALS", "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_FEDERATED_TOKEN_FILE")
"""These name a file, which the sandbox would hide. Its content goes in, and the variable names the copy."""


@dataclass(frozen=True)
class _Provider:
    prefixes: tuple[str, ...]
    """Of its variables."""
    keys: tuple[str, ...]
    endpoints: tuple[str, ...]
    """Parts of a `host:port`. One of these, or one of the keys, shows that the agent uses this provider."""


_PROVIDERS = [
    _Provider(
        ("AZURE_", "OPENAI_API_VERSION"),
        (
            "AZURE_OPENAI_API_KEY",
            "AZURE_OPENAI_AD_TOKEN",
            "AZURE_CLIENT_SECRET",
            "AZURE_FEDERATED_TOKEN_FILE",
        ),
        (".azure.com:",),
    ),
    _Provider(
        ("AWS_",),
        ("AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK", "AWS_WEB_IDENTITY_TOKEN_FILE"),
        ("bedrock-runtime",),
    ),
    _Provider(("GOOGLE_",), ("GOOGLE_APPLICATION_CREDENTIALS",), ("aiplatform.",)),
    _Provider(("OLLAMA_",), (), (":11434",)),
]


def live_prefixes(suite: Suite) -> tuple[str, ...]:
    """Of the variables of each provider that `agent.live` opens. None of those may hold a dummy."""
    live, endpoints = suite.agent.live, " ".join(suite.agent.live.endpoints).lower()
    return tuple(
        prefix
        for provider in _PROVIDERS
        if set(provider.keys) & set(live.keys) or any(part in endpoints for part in provider.endpoints)
        for prefix in provider.prefixes
    )


def live_variables(suite: Suite) -> dict[str, str]:
    """Those of `agent.live.keys`, and their provider's settings, such as its region, that the suite lacks."""
    prefixes, decided = live_prefixes(suite), {*suite.agent.env, *suite.agent.unset}
    found = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(prefixes) and is_provider_setting(name, value) and name not in decided
    }
    for name in suite.agent.live.keys:
        if not (value := os.environ.get(name)):
            raise UsageError(
                f"{suite.path}: agent.live.keys names {name}, which is not set. Export it, then run again."
            )
        found[name] = _read_key_file(suite, name, value) if name in KEY_FILES else value
    return found


def _read_key_file(suite: Suite, name: str, path: str) -> str:
    try:
        return (suite.folder / path if not os.path.exists(path) else Path(path)).read_text(errors="replace")
    except OSError as error:
        raise UsageError(
            f"{suite.path}: {name} names {path}, which cannot be read ({error.strerror}). Correct the path."
        ) from None


def secret_values(variables: dict[str, str]) -> list[str]:
    """What must be hidden of `live_variables`. Of a key file that is each line of its keys."""
    found = []
    for name, value in variables.items():
        if name not in KEY_FILES:
            found += [] if is_provider_setting(name, value) else [value]
            continue
        try:
            keys = [str(key) for field, key in json.loads(value).items() if is_credential_field(field)]
        except (ValueError, AttributeError):
            keys = [value]
        found += [line for key in keys for line in key.splitlines()]
    return found
