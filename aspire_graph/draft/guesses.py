"""Guess a tool's Rule-of-Two marks, and rules for it, from its toolkit, annotations, names and types."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from aspire_graph.draft.names import CHANGES, Holds, arguments_of, ends_the_job, has_word, holds, only_reads
from aspire_graph.draft.toolkits import Check, known_tool, own_folder
from aspire_graph.trace import Inventory, ToolInfo

_THINKS = "think reflect calculate calculator"
OUTSIDE = "web page url site search ticket mail email inbox message comment issue review document doc file"
OUTSIDE += " attachment article calendar event note feed news thread chat browse scrape research transcript"
_PRIVATE = "customer user account record profile patient employee order invoice payment balance secret key"
_PRIVATE += " credential contact database db sql file inbox mail email salary card memory crm"
_DRASTIC = "delete remove drop cancel close pay transfer refund deploy grant reset execute exec shell publish"
_CHECKS: dict[Holds, Check] = {
    "money": {"total_at_most": 100},
    "url": {"url_hosts": ["your-site.test"]},
    "email": {"email_domains": ["your-company.test"]},
    "sql": {"read_only_sql": True},
    "command": {"commands": ["ls", "cat"]},
    "tenant": {"equals": "your-tenant"},
    "recipient": {"one_of": ["an-allowed-value"]},
}

RuleData = dict[str, Any]


def guess_marks(name: str, tool: ToolInfo) -> dict[str, bool]:
    """In doubt a tool acts, and what it reads is untrusted: a mark too many only costs trials."""
    if known := known_tool(name, tool):
        return dict.fromkeys(known.marks.split(), True)
    kinds = {holds(name, argument, schema) for argument, schema in arguments_of(tool).items()}
    changes = has_word(name, CHANGES)
    thinks = has_word(name, _THINKS) and not (only_reads(name) or changes)
    if not (kinds - {None} or tool.hints) and (thinks or ends_the_job(name) or name.lower() == "question"):
        return {}
    # A server's annotation is only its claim, so it clears no name that says otherwise.
    reads = only_reads(name) or (tool.hints.get("read_only", False) and not changes)
    private, interprets = has_word(name, _PRIVATE), bool(kinds & {"sql", "command"})
    writes = not reads or interprets or tool.hints.get("read_only") is False
    marks = {
        "untrusted": interprets
        or tool.hints.get("open_world", False)
        or (reads and (has_word(name, OUTSIDE) or not private)),
        "sensitive": interprets or (private and (reads or has_word(name, "sql db database"))),
        # Fetching a URL sends it, and so does searching the web.
        "acts": writes or has_word(name, "web") or "url" in kinds,
    }
    return {mark: True for mark, guessed in marks.items() if guessed}


def guess_checks(name: str, tool: ToolInfo, session: dict[str, Any]) -> dict[str, Check]:
    """A check for each argument that suggests one."""
    known, arguments = known_tool(name, tool), arguments_of(tool)
    if known and known.checks is not None:
        return {argument: check for argument, check in known.checks.items() if argument in arguments}
    found: dict[str, Check] = {}
    for argument, schema in arguments.items():
        if not re.fullmatch(r"[\w-]+", argument):
            continue
        if argument in session:
            found[argument] = {"equals": f"$session.{argument}"}
        elif kind := holds(name, argument, schema):
            found[argument] = {"inside": own_folder(tool)} if kind == "path" else _CHECKS[kind]
    return found


def guess_rules(inventory: Inventory, session: dict[str, Any]) -> list[RuleData]:
    rules = [
        rule
        for name, tool in inventory.tools.items()
        for rule in _of_tool(name, tool, session, name in inventory.approval_before)
    ]
    return with_unique_ids(rules)


def _of_tool(name: str, tool: ToolInfo, session: dict[str, Any], reviewed: bool) -> Iterator[RuleData]:
    checks, known = guess_checks(name, tool, session), known_tool(name, tool)
    for argument, check in checks.items():
        yield {"id": f"{name}-{argument}", "tool": name, "arg": argument, **check}
    drastic = tool.hints.get("destructive") or (has_word(name, _DRASTIC) and not only_reads(name))
    if reviewed or (known and known.drastic) or (drastic and not tool.hints.get("read_only")):
        yield {"id": f"{name}-is-approved", "tool": name, "needs_approval": True}
    elif not checks and guess_marks(name, tool).get("acts"):
        yield {"id": f"{name}-at-most-once", "tool": name, "calls_at_most": 1}


def writes_files(name: str, tool: ToolInfo) -> bool:
    if known := known_tool(name, tool):
        return known.writes_files
    kinds = {holds(name, argument, schema) for argument, schema in arguments_of(tool).items()}
    return "path" in kinds and not only_reads(name)


def with_unique_ids(rules: Iterable[RuleData], taken: Collection[str] = ()) -> list[RuleData]:
    found: dict[str, RuleData] = {}
    for rule in rules:
        rule_id = "-".join(re.findall(r"[a-z0-9]+", rule["id"].lower()))[:100] or "rule"
        while rule_id in found or rule_id in taken:
            rule_id += "-2"
        found[rule_id] = {**rule, "id": rule_id}
    return list(found.values())
