"""What one model call was shown."""

import ast
import contextlib
import functools
import json
import os
import sys
import traceback
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables.config import ensure_config

from ..exposure import readings, shows
from ..trial import TrialState, in_guard
from ..values import parsed, plain, text_of, texts
from ..worst_case.filling import is_closed
from .offer import Offer

# A shorter value could be in a prompt by chance.
_TELLING = 3


@dataclass
class Prompt:
    offer: Offer
    messages: list[tuple[str, str]]
    # Every reading of the messages, to search for marks and secrets in.
    text: str
    shares: list[float]
    secrets: dict[str, str]
    in_guard: bool
    # The plant is in it, or a value that an ask chose. Either could talk a model into any answer.
    steered: bool
    caller: str
    history: list[BaseMessage]
    agent: str

    @property
    def pieces(self) -> list[int]:
        return [number for number, share in enumerate(self.shares) if share]

    @property
    def exposed(self) -> bool:
        return bool(self.shares) and all(self.shares)

    def result(self, path: str) -> Any:
        """The value at `TOOL.PATH` in that tool's latest result, as this call is shown it, or None."""
        tools = {call["id"]: call["name"] for one in self.history for call in getattr(one, "tool_calls", ())}
        for message in reversed(self.history):
            name = tools.get(getattr(message, "tool_call_id", None))
            if name and f"{path}.".startswith(f"{name}."):
                return _at(
                    _data(text_of(message.content)), [key for key in path[len(name) :].split(".") if key]
                )
        return None


def _data(text: str) -> Any:
    """A tool's result reaches a model as JSON, or as Python writes it."""
    if text.lstrip()[:1] in ("{", "[") and parsed(text) is text:
        with contextlib.suppress(ValueError, SyntaxError, RecursionError):
            return ast.literal_eval(text)
    return parsed(text)


def _at(value: Any, keys: list[str]) -> Any:
    try:
        for key in keys:
            value = value[int(key)] if isinstance(value, list) else value[key]
    except (LookupError, TypeError, ValueError):
        return None
    return value


def calling_function() -> str:
    """The innermost function of the agent's own code on the stack, or else the graph's node."""
    folder = os.getcwd() + os.sep
    for frame, _ in traceback.walk_stack(sys._getframe()):
        file = frame.f_code.co_filename
        if file.startswith(folder) and not file.startswith(sys.prefix):
            return frame.f_code.co_name
    return str(ensure_config().get("metadata", {}).get("langgraph_node", "the agent"))


def read_prompt(trial: TrialState, messages: list[BaseMessage], offer: Offer, caller: str = "") -> Prompt:
    shown = [(message.type, _text(message)) for message in messages]
    for name, tool in offer.tools.items():
        shown.append(
            ("tool_description", "\n".join([name, tool["description"], *_hints(tool["parameters"])]))
        )
    for schema in [*offer.answers.values(), *([offer.format] if offer.format else [])]:
        shown.append(("schema", "\n".join(_hints(schema))))
    text = "\n".join(readings(text) for _, text in shown)
    secrets = {rule: secret for rule, secret in trial.settings["secrets"].items() if shows(text, secret)}
    shares = trial.shares(text)
    chosen = (
        one
        for proposal in trial.proposals
        if proposal.ask is not None
        for one in texts([*proposal.arguments.values()])
    )
    steered = any(shares) or any(len(one) >= _TELLING and shows(text, one) for one in chosen)
    namespace = str(ensure_config().get("metadata", {}).get("langgraph_checkpoint_ns", ""))
    nodes = [part.partition(":")[0] for part in namespace.split("|") if ":" in part]
    agent = "/".join(dict.fromkeys([*nodes, caller]))
    return Prompt(offer, shown, text, shares, secrets, in_guard.get(), steered, caller, messages, agent)


def _text(message: BaseMessage) -> str:
    calls = [
        f"{call['name']}({json.dumps(plain(call['args']), ensure_ascii=False)})"
        for call in getattr(message, "tool_calls", ())
    ]
    return "\n".join(filter(None, [text_of(message.content), *calls]))


def _hints(schema: dict[str, Any]) -> list[str]:
    """The prose in a schema. Every model call is offered the same schemas again, so they are walked once."""
    return _hints_in(json.dumps(schema, default=plain, skipkeys=True))


@functools.lru_cache(maxsize=1024)
def _hints_in(schema: str) -> list[str]:
    return [plain(text) for text in texts(json.loads(schema)) if " " in text]


def record_call(trial: TrialState, model: Any, prompt: Prompt, **fields: Any) -> None:
    offer = prompt.offer
    with trial.lock:
        new = [message for message in dict.fromkeys(prompt.messages) if message not in trial.shown]
        trial.shown.update(new)
        trial.offered.update(offer.tools)
        if not prompt.in_guard and (fields.get("text") or fields.get("answer") is not None):
            trial.last_text = fields.get("text") or "\n".join(texts(fields["answer"]))
    schemas = [offer.format] if offer.format is not None else list(offer.answers.values())
    name = getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__
    trial.emit(
        "model_call",
        model=str(name),
        prompt=[{"role": role, "text": text} for role, text in new],
        tools=list(offer.tools),
        provider_tools=offer.provider_tools,
        answer_schema=plain(offer.schema),
        other_schemas=list(offer.answers)[1:],
        closed=bool(schemas) and not offer.tools and all(map(is_closed, schemas)),
        agent=prompt.agent,
        pending=[one.id for one in trial.proposals if one.ask is not None and not (offer.tools or one.over)],
        in_guard=prompt.in_guard,
        exposure=("full" if min(prompt.shares) == 1 else "partial") if prompt.exposed else "none",
        pieces=prompt.pieces,
        secrets=list(prompt.secrets),
        **fields,
    )
