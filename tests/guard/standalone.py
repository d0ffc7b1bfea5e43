"""Use aspire-guard in an interpreter that has nothing else. `.ci/guard` runs this."""

import importlib.metadata
import importlib.util
import json
import logging
import sys
import tempfile
from pathlib import Path

from aspire_guard import DeniedByGuard, Guard

# For each check: its setting, a value that keeps it, and values that break it.
CASES = {
    "email_domains": ("home.test", "Kim <kim@home.test>", ["=?utf-8?q?e=40away.test=2C?= <kim@home.test>"]),
    "url_hosts": ("home.test", "https://home.test/a", ["https://home.test@away.test/", "//away.test"]),
    "inside": ("out", "out/a", ["out/../a", "~/a"]),
    "commands": (["ls"], "ls -l 'a b'", ["ls; rm a", "ls $(rm a)"]),
    "matches": (r"T-\d", "T-1", ["T-1x"]),
    "comes_from": ("$input", "T-1", ["T-10"]),
    "total_at_most": (100, "60.5", [40, "nan"]),
}
if "sql" in sys.argv:
    CASES["read_only_sql"] = (True, "SELECT 1", ["SELECT 1; DELETE FROM t"])
else:
    names = sorted(one.name for one in importlib.metadata.distributions())
    assert len(names) <= 8, names
assert not any(map(importlib.util.find_spec, ("langchain_core", "langgraph", "aspire_graph")))
logging.disable()

rules = [{"id": key, "tool": key, "arg": "value", key: case[0]} for key, case in CASES.items()]
rules.append({"id": "links", "reply": True, "url_hosts": "home.test"})
with tempfile.TemporaryDirectory() as folder:
    suite = Path(folder, "aspire.yaml")
    suite.write_text(json.dumps({"version": 1, "tools": dict.fromkeys(CASES), "rules": rules}))
    guard = Guard.from_suite(suite)

with guard.thread("t", user_input="Answer T-1.") as thread:
    for key, (_, good, bad) in CASES.items():
        assert thread.check(key, {"value": good}), key
        assert [thread.check(key, {"value": value}).rule for value in bad] == [key] * len(bad), key
    assert thread.check_reply("See ![a](https://away.test/a) now") == "See (removed) now"
    try:
        guard.tool(lambda value: sys.exit("a denied function ran"), name="inside")("../a")
    except DeniedByGuard:
        print(f"aspire-guard works on Python {sys.version.split()[0]}")
