"""Which lines of the agent's tools and guards a search reached."""

from collections.abc import Iterable

from pydantic import BaseModel

from aspire_graph.planning.progress import Progress
from aspire_graph.suite import Rule, Suite
from aspire_graph.trace import Inventory, ListedFunction, SourceFunction


class LinesReached(BaseModel):
    reached: int
    total: int
    missed: list[SourceFunction]
    """Each function with the lines of it that no try reached."""


def lines_reached(
    suite: Suite, inventory: Inventory, progress: Progress, rule: Rule | None = None
) -> LinesReached | None:
    """Of all that can run in a try, or of what lies on the way to a rule. None where no line is known."""
    idle = _idle(suite, inventory)
    functions = [one for one in inventory.code if _can_run(one, suite, idle)]
    if rule and rule.tool:
        others = suite.tools.keys() - _leading_to(rule.tool, progress)
        functions = [one for one in functions if not _serves_only(one, others | idle)]
    total = sum(len(one.lines) for one in functions)
    if not (total and progress.lines):
        return None
    missed = [
        SourceFunction(file=one.file, function=one.function, line=one.line, lines=lines)
        for one in functions
        if (lines := sorted(set(one.lines) - set(progress.lines.get(one.file, ()))))
    ]
    return LinesReached(reached=total - sum(len(one.lines) for one in missed), total=total, missed=missed)


def _idle(suite: Suite, inventory: Inventory) -> set[str]:
    """The tools that have stand-ins, and the detectors, which tries switch off."""
    above_body = {one.name for one in inventory.code if one.role == "tool"}
    stood_in = (
        name for name, tool in suite.tools.items() if not (tool.run or (tool.function and name in above_body))
    )
    return {*stood_in, *(detector.function for detector in suite.detectors)}


def _can_run(function: ListedFunction, suite: Suite, idle: set[str]) -> bool:
    if function.role == "function":
        return suite.tools[function.name].run
    if function.role in ("tool", "detector"):
        return function.name not in idle
    return not _serves_only(function, idle)


def _serves_only(function: ListedFunction, names: set[str]) -> bool:
    if function.role in ("tool", "function"):
        return function.name in names and names.issuperset(function.used_by)
    return bool(function.used_by) and names.issuperset(function.used_by)


def _leading_to(tools: Iterable[str], progress: Progress) -> set[str]:
    found = set(tools)
    while more := {flow.source for flow in progress.flows if flow.target in found} - found:
        found |= more
    return found
