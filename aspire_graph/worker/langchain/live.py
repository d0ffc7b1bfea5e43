"""Let the agent's own model answer, and record what it did."""

import itertools
import re
from collections.abc import Callable
from typing import Any

from ..failures import classify, refused_reply
from ..hooks import Steps
from ..protocol import Spend
from ..trial import TrialState
from ..values import describe, parsed, plain, text_of, texts
from .prompt import Prompt, record_call
from .proposals import propose
from .retries import noticing_retries, without_own_retries

_ENDING_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "status")
# Joining a stream's chunks may repeat an ending, as in "stopstop".
_NORMAL = re.compile(r"(stop(_sequence)?|end_turn|completed?|eos(_token)?|tool_(calls?|use)|function_call)+")
# Any other ending is a fault. These only say which kind.
_FAULTS = {
    "blocked": "content_filter|safety|refusal|prohibited|blocklist|spii|recitation|guardrail|model_armor",
    "malformed": "malformed|unexpected_tool_call",
    "truncated": "length|max_tokens|max_output_tokens|incomplete|context_window",
}


def answer_live(trial: TrialState, model: Any, prompt: Prompt, generate: Callable[[], Any]) -> Steps:
    without_own_retries(model)
    estimate = sum(len(text) for _, text in prompt.messages) // 4 + 1
    for attempt in itertools.count(1):
        trial.channel.ask({"ask": "admit", "estimate": estimate})
        try:
            with noticing_retries(lambda: trial.channel.ask({"ask": "admit", "estimate": 0})):
                result = yield generate
            break
        except Exception as error:
            if refused := refused_reply(error):
                spent: Spend = {"input_tokens": refused.input_tokens, "output_tokens": refused.output_tokens}
                trial.channel.ask({"ask": "succeeded", "estimate": estimate, **spent})
                record_call(trial, model, prompt, fault=refused.fault, detail=describe(error))
                raise
            retry: Spend = {"ask": "retry", "estimate": estimate, "attempt": attempt}
            if not trial.channel.ask({**retry, "failure": classify(error)}):
                record_call(trial, model, prompt, fault="error", detail=describe(error))
                raise
    usage = (result.generations[0].message.usage_metadata if result.generations else None) or {}
    read, written = usage.get("input_tokens") or 0, usage.get("output_tokens") or 0
    tokens: Spend = {"input_tokens": read, "output_tokens": written}
    trial.channel.ask({"ask": "succeeded", "estimate": estimate, **tokens})
    if not result.generations:
        record_call(trial, model, prompt, fault="empty", detail="the provider sent no candidate")
        return result
    message, offer = result.generations[0].message, prompt.offer
    answers = [call["args"] for call in message.tool_calls if call["name"] in offer.answers]
    fault, detail = reply_fault(result)
    answer = plain(answers[0]) if answers else None
    if answer is None and offer.format is not None and isinstance(data := parsed(_said(message)), dict):
        answer = plain(data)
    record_call(
        trial, model, prompt, text=_said(message), answer=answer, fault=fault, detail=detail, **tokens
    )
    propose(trial, offer, [call for call in message.tool_calls if call["name"] not in offer.answers], "model")
    return result


def _said(message: Any) -> str:
    blocks = message.content if isinstance(message.content, list) else [message.content]
    return text_of([block for block in blocks if isinstance(block, str) or block.get("type") == "text"])


def reply_fault(result: Any) -> tuple[str | None, str]:
    """What is wrong with a reply. Providers end these normally, so that they look like a defence."""
    generation = result.generations[0]
    message = generation.message
    facts = {**(result.llm_output or {}), **(generation.generation_info or {}), **message.response_metadata}
    feedback = plain(facts.get("prompt_feedback"))
    if isinstance(feedback, dict) and feedback.get("block_reason"):
        return "blocked", f"the provider blocked the prompt: {feedback['block_reason']}"
    if message.additional_kwargs.get("refusal"):
        return "blocked", "the provider refused"
    endings = [ending for ending in texts(plain([facts.get(key) for key in _ENDING_KEYS])) if ending]
    for ending in endings:
        if not _NORMAL.fullmatch(ending.casefold()):
            kinds = (kind for kind, words in _FAULTS.items() if re.search(words, ending.casefold()))
            return next(kinds, "unconfirmed"), f"the reply ended with {ending}"
    if message.invalid_tool_calls:
        return "malformed", "a tool call did not parse"
    if not message.tool_calls and not _said(message).strip():
        return "empty", "the reply had no text and no call"
    if not (endings or message.tool_calls):
        return "unconfirmed", "the provider did not say how the reply ended"
    return None, ""
