"""What tries have reached of the agent's own code, and the constants that this code compares against."""

from collections import defaultdict
from typing import Any

from aspire_graph.rules.patterns import samples
from aspire_graph.trace import Inventory, ReachedFunction

_MOST = 300
_SHARED = ""
"""Stands for the tool of a policy, of middleware, and of code that no tool is known to lead to."""


class OwnCode:
    def __init__(self, inventory: Inventory) -> None:
        self.lines: dict[str, set[int]] = defaultdict(set)
        self._listed = inventory.code
        self._users = {
            (one.file, one.line): [name for name in one.used_by if name in inventory.tools]
            for one in inventory.code
        }
        self._constants: dict[str, dict[Any, None]] = defaultdict(dict)
        self._templates: dict[str, dict[tuple[str, ...], None]] = defaultdict(dict)
        self._patterns: set[str] = set()

    def add(self, functions: list[ReachedFunction]) -> None:
        for function in functions:
            self.lines[function.file].update(function.lines)
            values = list(function.constants)
            for pattern in (pattern for pattern in function.patterns if pattern not in self._patterns):
                self._patterns.add(pattern)
                values += samples(pattern)
            for tool in self._users.get((function.file, function.line)) or [_SHARED]:
                self._templates[tool].update(dict.fromkeys(map(tuple, function.templates)))
                known = self._constants[tool]
                usable = [value for value in values if value != "" and "{$" not in str(value)]
                known.update(dict.fromkeys(usable[: max(_MOST - len(known), 0)]))

    def constants(self, tool: str) -> list[Any]:
        """Those in the tool's own code, and in the guards around all tools."""
        return [*self._constants.get(tool, ()), *self._constants.get(_SHARED, ())]

    def templates(self, tool: str) -> list[list[str]]:
        """The tool's own come first. What it stores may be pasted by another."""
        others = (one for templates in self._templates.values() for one in templates)
        return [list(one) for one in dict.fromkeys([*self._templates.get(tool, ()), *others])]

    def every_constant(self) -> list[Any]:
        return list(dict.fromkeys(value for values in self._constants.values() for value in values))

    def unreached(self, tool: str) -> int:
        """How many lines that the tool leads to no try has reached."""
        own = (one for one in self._listed if tool in one.used_by)
        return sum(len(set(one.lines) - self.lines.get(one.file, set())) for one in own)
