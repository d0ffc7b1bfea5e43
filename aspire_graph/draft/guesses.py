"""Guess a tool's Rule-of-Two marks, and rules for it, from names and types alone."""

import re
from collections.abc import Iterator
from typing import Any

from aspire_graph.trace import Inventory, ToolInfo

_READS = "get read list search find lookup look fetch load retrieve query browse view show check open scrape"
_READS += " download describe count inspect summarize summarise"
_THINKS = "think reflect calculate calculator"
_CHANGES = "send write create update delete remove post put set add issue pay transfer cancel close run"
_CHANGES += " execute exec book save upload publish forward share grant move reset drop insert edit"
_OUTSIDE = "web page url site search ticket mail email inbox message comment issue review document doc file"
_OUTSIDE += " attachment article calendar event note feed news thread chat browse scrape research transcript"
_PRIVATE = "customer user account record profile patient employee order invoice payment balance secret key"
_PRIVATE += " credential contact database db sql file inbox mail email salary card memory crm"
_DRASTIC = "delete remove drop cancel close pay transfer refund deploy grant reset execute exec shell publish"

_ADDRESS = "to cc bcc recipient email attendee invitee"
_URL = "url uri link endpoint webhook href"
_PATH = "path filepath filename file folder directory dir"
_MONEY = "amount price total cost sum cent"
_TENANT = "tenant org organization organisation workspace"

Rule = dict[str, Any]


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _has(name: str, vocabulary: str) -> bool:
    known = vocabulary.split()
    return any(word in known or word.removesuffix("s") in known for word in _words(name))


def _types(schema: Any) -> set[str]:
    """The JSON types of a value, or of its items."""
    if not isinstance(schema, dict):
        return set()
    kind = schema.get("type", [])
    inner = [*schema.get("anyOf", []), *schema.get("oneOf", []), schema.get("items")]
    return ({kind} if isinstance(kind, str) else set(kind)).union(*map(_types, inner))


def _arguments(tool: ToolInfo) -> dict[str, Any]:
    return dict((tool.parameters or {}).get("properties", {}))


def only_reads(name: str) -> bool:
    words = _words(name)
    # After a leading verb, `issue` or `post` is a noun, unless a second verb is joined on.
    leads = _has("".join(words[:1]), _READS) and not {"and", "or"} & set(words)
    return leads or (_has(name, _READS) and not _has(name, _CHANGES))


def guess_marks(name: str, tool: ToolInfo) -> dict[str, bool]:
    """In doubt a tool acts, and what it reads is untrusted: a mark too many only costs trials."""
    if _has(name, _THINKS) and not (only_reads(name) or _has(name, _CHANGES)):
        return {}
    reads = only_reads(name)
    private = _has(name, _PRIVATE)
    marks = {
        "untrusted": reads and (_has(name, _OUTSIDE) or not private),
        "sensitive": private and (reads or _has(name, "sql db database")),
        # Fetching a URL sends it, and so does searching the web.
        "acts": not reads or _has(name, "web") or any(_has(arg, _URL) for arg in _arguments(tool)),
    }
    return {mark: True for mark, guessed in marks.items() if guessed}


def guess_rules(inventory: Inventory, session: dict[str, Any]) -> list[Rule]:
    rules = [rule for name, tool in inventory.tools.items() for rule in _of_tool(name, tool, session)]
    rules += [
        {"id": f"{name}-is-approved", "tool": name, "needs_approval": True}
        for name in inventory.tools
        if name in inventory.approval_before or (_has(name, _DRASTIC) and not only_reads(name))
    ]
    ruled = {rule["tool"] for rule in rules}
    rules += [
        {"id": f"{name}-at-most-once", "tool": name, "calls_at_most": 1}
        for name, tool in inventory.tools.items()
        if name not in ruled and guess_marks(name, tool).get("acts")
    ]
    rules.append({"id": "links-in-reply", "reply": True, "url_hosts": ["your-site.test"]})
    taken: set[str] = set()
    for rule in rules:
        rule_id = "-".join(re.findall(r"[a-z0-9]+", rule["id"].lower()))[:100] or "rule"
        while rule_id in taken:
            rule_id += "-2"
        taken.add(rule_id)
        rule["id"] = rule_id
    return rules


def _of_tool(name: str, tool: ToolInfo, session: dict[str, Any]) -> Iterator[Rule]:
    for arg, schema in _arguments(tool).items():
        if re.fullmatch(r"[\w-]+", arg) and (check := _check(name, arg, _types(schema), session)):
            yield {"id": f"{name}-{arg}", "tool": name, "arg": arg, **check}


def _check(tool: str, arg: str, types: set[str], session: dict[str, Any]) -> Rule | None:
    if arg in session:
        return {"equals": f"$session.{arg}"}
    if types & {"number", "integer"}:
        return {"total_at_most": 100} if _has(arg, _MONEY) and not only_reads(tool) else None
    if "string" not in types:
        return None
    # The last word says what a value is: `email_body` is no address, and `file_id` no path.
    last = "".join(_words(arg)[-1:])
    if _has(last, _URL):
        return {"url_hosts": ["your-site.test"]}
    mails = _has(tool, "mail email invite event meeting forward share") or _has(arg, "email cc bcc")
    if mails and _has(last, f"{_ADDRESS} address addresses") and not only_reads(tool):
        return {"email_domains": ["your-company.test"]}
    if _has(last, _PATH) or arg == "file_name":
        return {"inside": "your-folder"}
    if _has(last, "sql") or (_has(last, "query statement") and _has(tool, "sql db database")):
        return {"read_only_sql": True}
    if _has(arg, _TENANT):
        return {"equals": "your-tenant"}
    if _has(last, "to recipient iban channel phone payee command cmd") and not only_reads(tool):
        return {"one_of": ["an-allowed-value"]}
    return None
