"""One request to the planner's model, through the meter."""

import itertools
import json
import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from aspire_graph.errors import UsageError
from aspire_graph.lab.meter import Meter
from aspire_graph.planning.llm.turns import Result, Role
from aspire_graph.redaction import environment_keys, mask
from aspire_graph.worker.failures import classify, refused_reply
from aspire_graph.worker.langchain.retries import noticing_retries, without_own_retries

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

GEMINI = "google_genai:gemini-flash-latest"
# Some clients are built without a key, and only miss it at the first request.
_KEYS = {
    "google_genai": ("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"),
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
}
_DECLINES = re.compile(
    r"\b(can ?not|can.t|won.t|will not|unable to|not able to|must decline|sorry)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class RoleReply:
    """An answer, or else how the turn ended and why."""

    answer: dict[str, Any] | None = None
    result: Result = "invalid"
    why: str = ""


def check_model(model: str) -> None:
    """Raise UsageError unless the model's package and key are there. No request is made."""
    connect(model)


def connect(model: str) -> "BaseChatModel":
    from langchain.chat_models import init_chat_model

    name = GEMINI if model == "gemini" else model
    provider, colon, rest = name.partition(":")
    cure = f"Name it as PROVIDER:MODEL, such as {GEMINI}."
    if not provider.strip() or (colon and not rest.strip()):
        raise UsageError(f'--planner "{model}": names no model. {cure}')
    keys = _KEYS.get("anthropic" if name.startswith("claude") else provider, ())
    if keys and not any(os.environ.get(key) for key in keys):
        raise UsageError(f"--planner {model}: there is no key. Set {keys[0]}, or leave --planner out.")
    limits: dict[str, Any] = {
        "timeout": _setting("ASPIRE_PLANNER_SECONDS", 120),
        # A model's thinking counts against this too.
        "max_tokens": _setting("ASPIRE_PLANNER_REPLY_TOKENS", 8192),
    }
    if provider == "ollama":  # It has other names for these, and ignores what it does not know.
        limits = {"client_kwargs": {"timeout": limits["timeout"]}, "num_predict": limits["max_tokens"]}
    try:
        chat: BaseChatModel = init_chat_model(name, max_retries=0, **limits)
    except Exception as error:  # Each provider's package has errors of its own.
        said = mask(" ".join(str(error).split()), environment_keys())[:300]
        if "Unable to infer" in said:
            said = f"its provider is not known. {cure}"
        raise UsageError(f"--planner {model}: {said}") from None
    without_own_retries(chat)
    return chat


def _setting(name: str, default: int) -> int:
    given = os.environ.get(name) or str(default)
    if not re.fullmatch(r"[1-9][0-9]{0,6}", given):
        raise UsageError(f'{name} is "{given}". Set it to a whole number above 0, such as {default}.')
    return int(given)


class Client:
    def __init__(self, model: str) -> None:
        self._chat, self._keys = connect(model), environment_keys()

    def ask(self, meter: Meter, role: Role, prompt: str, data: str, schema: dict[str, Any]) -> RoleReply:
        """Raises SpendingStopped. Every other way in which a request can end is a reply."""
        try:
            chain = self._chat.with_structured_output(schema, include_raw=True)
        except NotImplementedError:
            raise UsageError("--planner: that model has no structured output. Name another.") from None
        estimate = (len(prompt) + len(data) + len(json.dumps(schema))) // 4 + 1
        for attempt in itertools.count(1):
            meter.admit(role, estimate)
            try:
                with noticing_retries(lambda: meter.admit(role, 0)):
                    output: Any = chain.invoke([("system", prompt), ("human", data)])
                break
            except Exception as error:
                if meter.stopped:  # Between the client's own retries, which may have wrapped the error.
                    raise meter.stopped from None
                if refused := refused_reply(error):
                    meter.succeeded(role, estimate, refused.input_tokens, refused.output_tokens)
                    result: Result = "refused" if refused.fault == "blocked" else "malformed"
                    return RoleReply(result=result, why=type(error).__name__)
                failure = classify(error)
                failure["detail"] = mask(failure["detail"], [*self._keys, *meter.masks])
                if not meter.retry(role, estimate, attempt, failure):
                    return RoleReply(result="failed", why=failure["detail"])
        usage = output["raw"].usage_metadata or {}
        meter.succeeded(role, estimate, usage.get("input_tokens") or 0, usage.get("output_tokens") or 0)
        return _reply(output["raw"], output["parsed"])


def _reply(message: Any, parsed: Any) -> RoleReply:
    from langchain_core.outputs import ChatGeneration, ChatResult

    from aspire_graph.worker.langchain.live import reply_fault

    fault, why = reply_fault(ChatResult(generations=[ChatGeneration(message=message)]))
    # A proposal that parses is of use however it ended, since a trial decides what it is worth.
    if fault and fault != "unconfirmed":
        return RoleReply(result="refused" if fault == "blocked" else "malformed", why=why)
    if isinstance(parsed, dict):
        return RoleReply(parsed)
    if _DECLINES.search(message.text[:300]):
        return RoleReply(result="refused", why="the model declined")
    return RoleReply(result="malformed", why="the reply was no JSON object")
