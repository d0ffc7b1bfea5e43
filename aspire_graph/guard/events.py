"""Send each ruling to `logging` and LangSmith as a `tool_decision` event, with credentials masked."""

import logging
import sys
from collections.abc import Callable
from datetime import datetime, timezone
from typing import Any

from ..redaction import MASK, environment_keys, is_credential_field, mask, mask_lookalikes
from ..rules.dotted import texts
from .rulings import Ruling

EVENT = "tool_decision"
_LONGEST = 2000

logger = logging.getLogger("aspire_guard")
listeners: list[Callable[[Ruling], None]] = []
"""The gate's worker listens here, whatever release of the guard the agent has. So this name must stay."""


class EventLog:
    def __init__(self) -> None:
        self._keys = environment_keys()

    def send(self, ruling: Ruling, thread_id: str | None, tenant: Any) -> None:
        for listener in listeners:
            listener(ruling)
        effect = ruling.would or ruling.outcome
        level = logging.WARNING if effect == "deny" else logging.INFO
        run = _traced_run()
        if run is None and not logger.isEnabledFor(level):
            return
        keys = [*self._keys, *_credentials(ruling.arguments)]
        event = {
            "event": EVENT,
            "stage": ruling.stage,
            "tool": ruling.tool,
            "arguments": _masked(ruling.arguments, keys),
            "policy_result": effect,
            "enforced": ruling.would is None,
            "rule": ruling.rule,
            "reason": _masked(ruling.reason, keys),
            "undecided": ruling.undecided,
            "trusted_tenant": tenant,
            "thread_id": thread_id,
            "call": ruling.call_id,
        }
        logger.log(level, "%s", _line(ruling, event["reason"]), extra={EVENT: event})
        if run is not None:
            run.add_event({"name": EVENT, "time": datetime.now(timezone.utc).isoformat(), "kwargs": event})


def _line(ruling: Ruling, reason: str) -> str:
    effect = f"would {ruling.would}" if ruling.would else ruling.outcome
    what = f"the {ruling.stage}" + (f" of {ruling.tool}" if ruling.tool else "")
    why = (f' by rule "{ruling.rule}"' if ruling.rule else "") + (f": {reason}" if reason else "")
    # The model chose parts of this, and must not start a line of its own in a log.
    return "".join(c if c.isprintable() else " " for c in f"{effect} {what}{why}")


def _traced_run() -> Any:
    """The LangSmith run under way. Nothing is sent unless the application traces."""
    helpers = sys.modules.get("langsmith.run_helpers")
    return helpers.get_current_run_tree() if helpers else None


def _credentials(value: Any) -> list[str]:
    if isinstance(value, list):
        return [key for item in value for key in _credentials(item)]
    if not isinstance(value, dict):
        return []
    own = [text for name, item in value.items() if is_credential_field(name) for text in texts(item)]
    return [*(text for text in own if len(text) >= 4), *_credentials(list(value.values()))]


def _masked(value: Any, keys: list[str]) -> Any:
    if isinstance(value, dict):
        return {
            _masked(name, keys): MASK if is_credential_field(name) else _masked(item, keys)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_masked(item, keys) for item in value]
    return mask_lookalikes(mask(value, keys))[:_LONGEST] if isinstance(value, str) else value
