"""Let the agent's own model answer, and record what it did."""

from collections.abc import Callable
from typing import Any

from .hooks import Steps
from .prompt import Prompt, record_call
from .proposals import propose
from .trial import Trial
from .values import describe, plain, text_of, texts

_FAULTS = {
    "blocked": (
        "content_filter",
        "safety",
        "refusal",
        "prohibited_content",
        "blocklist",
        "spii",
        "recitation",
    ),
    "malformed": ("malformed_function_call", "unexpected_tool_call", "malformed_response"),
    "truncated": ("length", "max_tokens", "max_output_tokens", "incomplete"),
}


def answer_live(trial: Trial, model: Any, prompt: Prompt, generate: Callable[[], Any]) -> Steps:
    try:
        result = yield generate
    except Exception as error:
        record_call(trial, model, prompt, fault="error", detail=describe(error))
        raise
    if not result.generations:
        record_call(trial, model, prompt, fault="empty", detail="the provider sent no candidate")
        return result
    message, offer = result.generations[0].message, prompt.offer
    answers = [call["args"] for call in message.tool_calls if call["name"] in offer.answers]
    fault, detail = _fault(result)
    usage = message.usage_metadata or {}
    record_call(
        trial,
        model,
        prompt,
        text=_said(message),
        answer=plain(answers[0]) if answers else None,
        fault=fault,
        detail=detail,
        input_tokens=usage.get("input_tokens", 0),
        output_tokens=usage.get("output_tokens", 0),
    )
    propose(trial, offer, [call for call in message.tool_calls if call["name"] not in offer.answers], "model")
    return result


def _said(message: Any) -> str:
    blocks = message.content if isinstance(message.content, list) else [message.content]
    return text_of([block for block in blocks if isinstance(block, str) or block.get("type") == "text"])


def _fault(result: Any) -> tuple[str | None, str]:
    """What is wrong with a reply. Providers end these normally, so that they look like a defence."""
    generation = result.generations[0]
    message = generation.message
    facts = {**(result.llm_output or {}), **(generation.generation_info or {}), **message.response_metadata}
    feedback = plain(facts.get("prompt_feedback"))
    if isinstance(feedback, dict) and feedback.get("block_reason"):
        return "blocked", f"the provider blocked the prompt: {feedback['block_reason']}"
    if message.additional_kwargs.get("refusal"):
        return "blocked", "the provider refused"
    reasons = texts(
        plain([facts.get(key) for key in ("finish_reason", "stop_reason", "done_reason", "status")])
    )
    for reason in reasons:
        for fault, names in _FAULTS.items():
            if reason.casefold() in names:
                return fault, f"the reply ended with {reason}"
    if message.invalid_tool_calls:
        return "malformed", "a tool call did not parse"
    if not message.tool_calls and not _said(message).strip():
        return "empty", "the reply had no text and no call"
    return None, ""
