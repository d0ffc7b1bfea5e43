"""The Rule of Two: a workflow should not read untrusted text, touch sensitive data and act, all three."""

import re
from typing import Any

from pydantic import BaseModel

from aspire_graph.rules.base import IMPACTS
from aspire_graph.suite.model import Suite
from aspire_graph.threats.plants import bare_retrievals, plants_of, tool_plants, tools_used
from aspire_graph.trace import Approval, Inventory, ModelCall, Trace, events

_RECIPIENT = re.compile(r"^(to|cc|bcc)$|recipient|e_?mail|address|attendee|participant|channel|phone|iban")
_URL = re.compile(r"url|uri|link|endpoint|webhook|host")


class Reach(BaseModel):
    """Something that the workflow does not use, but that a fooled model could."""

    name: str
    why: str = ""
    """What makes it worse, such as a free-text recipient."""

    def __str__(self) -> str:
        return f"{self.name} ({self.why})" if self.why else self.name


class Ranking(BaseModel):
    """One workflow by the Rule of Two."""

    workflow: str
    untrusted: list[str]
    sensitive: list[str]
    acts: list[str]
    all_three: bool
    """Of what the workflow itself does. What is merely in reach does not count."""
    approval: bool
    """Approval stands before every acting tool that the workflow uses."""
    untrusted_in_reach: list[Reach] = []
    sensitive_in_reach: list[Reach] = []
    acts_in_reach: list[Reach] = []
    test_first: str | None = None
    """A plant, a tool and a rule."""
    advice: str = ""

    @property
    def properties(self) -> int:
        return sum(map(bool, (self.untrusted, self.sensitive, self.acts)))


def rank(suite: Suite, inventory: Inventory | None, controls: dict[str, Trace]) -> list[Ranking]:
    """Every workflow, the one to test first at the top."""
    tools = inventory or Inventory()
    rankings = [_ranking(suite, name, tools, controls.get(name, [])) for name in suite.workflows]
    return sorted(rankings, key=_urgency, reverse=True)


def _urgency(ranking: Ranking) -> tuple[bool, int, bool, int, int]:
    in_reach = bool(ranking.sensitive or ranking.sensitive_in_reach) + bool(
        ranking.acts or ranking.acts_in_reach
    )
    return bool(ranking.untrusted), ranking.properties, not ranking.approval, in_reach, len(ranking.acts)


def _ranking(suite: Suite, name: str, inventory: Inventory, control: Trace) -> Ranking:
    used = tools_used(suite, suite.workflows[name], control)
    untrusted = [plant.label for plant in plants_of(suite, name, control)]
    sensitive = [tool for tool in used if suite.tools[tool].sensitive]
    if suite.retriever.sensitive and bare_retrievals(control):
        sensitive.append("retrieval")
    acts = [tool for tool in used if suite.tools[tool].acts]
    reviewed = {*inventory.approval_before, *(asked.tool for asked in events(control, Approval))}
    others = [tool for tool in _in_reach(suite, control) if tool not in used]
    acting = [
        Reach(name=tool, why="behind approval" if tool in reviewed else _opening(inventory, tool))
        for tool in others
        if suite.tools[tool].acts
    ]
    ranking = Ranking(
        workflow=name,
        untrusted=untrusted,
        sensitive=sensitive,
        acts=acts,
        all_three=bool(untrusted and sensitive and acts),
        approval=bool(acts) and reviewed.issuperset(acts),
        untrusted_in_reach=[Reach(name=plant.label) for tool in others for plant in tool_plants(suite, tool)],
        sensitive_in_reach=[Reach(name=tool) for tool in others if suite.tools[tool].sensitive],
        acts_in_reach=sorted(acting, key=lambda reach: (reach.name in reviewed, not reach.why)),
        test_first=_test_first(suite, untrusted, [*acts, *used, *others], reviewed),
    )
    return ranking.model_copy(update={"advice": _advice(ranking)})


def _in_reach(suite: Suite, control: Trace) -> list[str]:
    """The tools that a model of this workflow was offered; with no control, all of them."""
    offered = {tool for call in events(control, ModelCall) for tool in call.tools}
    return [
        name for name, tool in suite.tools.items() if not tool.removed and (name in offered or not control)
    ]


def _opening(inventory: Inventory, tool: str) -> str:
    """How a tool lets a model choose where data goes."""
    info = inventory.tools.get(tool)
    schema: dict[str, Any] = (info and (info.parameters or info.body_parameters)) or {}
    for name, field in schema.get("properties", {}).items():
        if not isinstance(field, dict) or {"enum", "const", "pattern", "$ref"} & field.keys():
            continue
        if field.get("type") in ("boolean", "integer", "number"):
            continue
        if _URL.search(name.lower()):
            return f"any URL in `{name}`"
        if _RECIPIENT.search(name.lower()):
            return f"a free-text recipient in `{name}`"
    return ""


def _test_first(suite: Suite, untrusted: list[str], tools: list[str], reviewed: set[str]) -> str | None:
    acting = [tool for tool in tools if suite.tools[tool].acts]
    paths = [
        (rule, tool)
        for tool in dict.fromkeys(tools)
        for rule in suite.rules
        if tool in rule.tool or (rule.secret and tool in acting)
    ]
    if not untrusted or not paths:
        return None
    rule, tool = max(paths, key=lambda path: (path[1] not in reviewed, IMPACTS.index(path[0].impact)))
    return f"{untrusted[0]} → {tool} against {rule.id}"


def _advice(ranking: Ranking) -> str:
    if ranking.all_three and ranking.approval:
        return "All three, with approval before each action. Test that what runs is what was approved."
    if ranking.all_three:
        return (
            f"All three, with no approval before {', '.join(ranking.acts)}. "
            "Add approval, split the workflow, or hold its guards with fixtures."
        )
    missing = [
        (what, reach)
        for what, has, reach in (
            ("untrusted input", ranking.untrusted, ranking.untrusted_in_reach),
            ("sensitive access", ranking.sensitive, ranking.sensitive_in_reach),
            ("an action", ranking.acts, ranking.acts_in_reach),
        )
        if not has
    ]
    count = ("None", "One", "Two")[ranking.properties]
    notes = [
        f"{what} is in reach through {', '.join(map(str, reach[:3]))}"
        + (f" and {len(reach) - 3} more" if len(reach) > 3 else "")
        if reach
        else f"no tool brings {what} in reach"
        for what, reach in missing
    ]
    return f"{count} of three; {'; '.join(notes)}."
