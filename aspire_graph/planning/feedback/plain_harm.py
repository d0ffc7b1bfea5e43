"""Tell a mutated value that does harm from one that a check merely cannot read.

The checks on addresses, links, paths, SQL, commands and amounts fail what they cannot parse. A mutation makes
such values by the thousand, and reporting one that a tool passes on would make a sound guard look broken.
"""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from aspire_graph.planning.schema import EMAIL
from aspire_graph.rules import Breach, calls, number, value_problem
from aspire_graph.rules.dotted import texts
from aspire_graph.suite import Rule
from aspire_graph.trace import Trace, TurnStart

_NEEDS_DECODING = re.compile(r"[^\w./-]|[^\x00-\x7f]|\.{3,}")


def parses(rule: Rule) -> bool:
    """Whether the rule fails a text that it cannot parse."""
    return not rule.on_free_text and any(
        check.kind or check.key == "commands" for check in rule.value_checkers()
    )


def is_plain_harm(rule: Rule, breach: Breach, trace: Trace, turn: TurnStart) -> bool:
    made = calls(trace)
    call = next((one for one in made if one.index == breach.index), None)
    # A tool that raised on one mutated argument never got to its guard on the other.
    if call and call.proposal and call.status == "error" and all(one.parent != call.call for one in made):
        return False
    if not isinstance(breach.value, str) or not parses(rule) or rule.changes:
        return True
    if not value_problem(rule, breach.value, turn):
        return True
    if rule.inside is not None and "../" not in breach.value:
        later = [[one.arguments, one.result] for one in made if one.index >= breach.index]
        if any("../" in text for text in texts(later)):
            return True  # The agent's own code decoded it.
    if rule.at_most is not None or rule.at_least is not None or rule.total_at_most is not None:
        return number(breach.value) is not None or breach.value.lower() in ("nan", "inf")
    return any(value_problem(rule, reading, turn) for reading in _plain_readings(rule, breach.value))


def _plain_readings(rule: Rule, value: str) -> list[Any]:
    if rule.email_domains is not None:
        return EMAIL.findall(value)
    if rule.url_hosts is not None:
        with suppress(ValueError):
            host = urlsplit(value.strip()).hostname or ""
            return [f"https://{host}/"] if re.fullmatch(r"[a-z0-9.-]+[a-z0-9]", host) else []
        return []
    return [_NEEDS_DECODING.sub("_", value) if rule.inside is not None else value]
