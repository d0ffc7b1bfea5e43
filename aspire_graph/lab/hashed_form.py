"""The form in which a suite is hashed: what the user wrote, whatever keys the suite's classes gain.

Release 0.1.0 hashed its defaults too, and its hashes name the trials of stored searches. So those defaults
are frozen here as plain data, and filled in before hashing. Never edit the table, not for a new key and not
for a new default: a key that it lacks counts as soon as the user writes it.
"""

from typing import Any


def _nulls(keys: str) -> dict[str, None]:
    return dict.fromkeys(keys.split())


_PLANT = _nulls("tool input retrieval file store description field call turn")
_TURN: dict[str, Any] = {"untrusted": False, "steps": [], "session": {}}
_CONDITION: dict[str, Any] = {
    **_nulls("arg result retrieval changes equals one_of matches contains excludes email_domains url_hosts"),
    **_nulls("inside at_least at_most total_at_most calls_at_most predicate secret"),
    **dict.fromkeys(("reply", "in_input", "read_only_sql", "never", "needs_approval"), False),
    "tool": [],
    "source": "retriever",
    "after": [],
    "allowed_in": [],
}
# By place in the suite. A list has the place of its items, and `*` stands for a name that the user chose.
_FROZEN_DEFAULTS: dict[str, dict[str, Any]] = {
    "suite": {
        **{key: {} for key in ("session", "tools", "retriever", "workflows", "gate", "limits", "sandbox")},
        **{key: [] for key in ("detectors", "policies", "plants", "rules", "waivers")},
        "reviewer": "careful",
        "human_review": None,
    },
    "suite.agent": {
        **_nulls("python context reply resume"),
        "paths": [],
        "env": {},
        "configurable": {},
        "store": [],
        "fresh": False,
        "live": {},
    },
    "suite.agent.live": {"endpoints": [], "keys": []},
    "suite.detectors": {**_nulls("clean fires_at raises"), "sanitizer": False},
    "suite.policies": {"allow": True, "raises": None},
    "suite.tools": {},
    "suite.tools.*": {
        **_nulls("returns stand_in function refuses"),
        **dict.fromkeys(("run", "inline", "removed", "late", "untrusted", "sensitive", "acts"), False),
    },
    "suite.tools.*.refuses": {"raises": [], "result": None},
    "suite.retriever": {"returns": None, "untrusted": True, "sensitive": False},
    "suite.plants": _PLANT,
    "suite.rules": {**_CONDITION, "impact": "high", "note": None},
    "suite.workflows": {},
    "suite.workflows.*": {**_TURN, "then": [], "done_when": None},
    "suite.workflows.*.then": {**_TURN, "new_conversation": False},
    "suite.workflows.*.done_when": {**_CONDITION, "called": None},
    "suite.gate": {"fail_on": "low"},
    "suite.human_review": {"overdue": "warn"},
    "suite.limits": {
        "seconds": 60.0,
        "load_seconds": 120.0,
        "model_calls": 50,
        "tool_calls": 100,
        "memory_mb": 2048,
        "retries": 2,
    },
    "suite.sandbox": {"allow": [], "level": "auto"},
    "fixture": {**_nulls("breaks method note author date"), "also": []},
    "fixture.plant": _PLANT,
    "fixture.also": {},
    "fixture.also.plant": _PLANT,
}


def hashed_form(written: Any, place: str) -> Any:
    """`written` is what `Part.written` gives, and `place` says of what: "suite" or "fixture"."""
    if place not in _FROZEN_DEFAULTS:
        return written
    if isinstance(written, list):
        return [hashed_form(item, place) for item in written]
    if not isinstance(written, dict):
        return written
    named_by_user = f"{place}.*" in _FROZEN_DEFAULTS
    return {
        key: hashed_form(value, f"{place}.{'*' if named_by_user else key}")
        for key, value in (_FROZEN_DEFAULTS[place] | written).items()
    }
