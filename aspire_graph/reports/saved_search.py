"""Read a search from its folder's JSON files: no agent, suite, key or checkpoint is needed."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel

from aspire_graph.errors import UsageError
from aspire_graph.gate.saved import file_inside
from aspire_graph.grading.causes import Cause, causes_of
from aspire_graph.lab import read_trace
from aspire_graph.lab.inventory import merge_inventories
from aspire_graph.lab.meter import Usage, read_usage
from aspire_graph.search import Attempt, Finding, Round, SearchResult, Settings
from aspire_graph.search.folder import RESULT, SETTINGS, STOPPED, read
from aspire_graph.search.results import findings_of, violation_of
from aspire_graph.suite import IMPACTS, Impact
from aspire_graph.trace import Trace

Evidence = Literal["untried", "reached", "blocked", "broken"]
_Model = TypeVar("_Model", bound=BaseModel)


class Node(BaseModel):
    id: str
    kind: Literal["source", "tool", "data", "guard", "consequence"]
    name: str
    impact: Impact | None = None
    approval: bool = False
    """The agent is set up to ask before this tool."""


class EdgeFlow(BaseModel):
    """A `Flow`, without the ends that its edge has."""

    kind: str
    given: str = ""
    received: str = ""


class Edge(BaseModel):
    source: str
    target: str
    status: Evidence
    layer: str | None = None
    tries: int = 0
    flows: list[EdgeFlow] = []
    in_finding: bool = False
    """A finding calls one of its ends, and later the other."""

    @property
    def is_chain(self) -> bool:
        return self.source.startswith("tool:") and self.target.startswith("tool:")


class Graph(BaseModel):
    nodes: list[Node] = []
    edges: list[Edge] = []

    @property
    def chains(self) -> list[Edge]:
        return [edge for edge in self.edges if edge.is_chain]


class _GraphFile(BaseModel):
    graph: Graph


@dataclass(frozen=True)
class SavedSearch:
    """As it was when first read. Open it again to see later rounds."""

    folder: Path
    under_way: Round | None = None
    """What the unfinished round has tried and found. Only the search's checkpoint has that."""

    @cached_property
    def settings(self) -> Settings:
        return _read(Settings, self.folder / SETTINGS)

    @cached_property
    def rounds(self) -> list[Round]:
        """By number. Round 0 is recon."""
        rounds: list[Round] = []
        while (file := self.folder / "rounds" / f"{len(rounds):04}.json").is_file():
            rounds.append(_read(Round, file))
        return rounds

    @property
    def every_round(self) -> list[Round]:
        """With the one under way, unless it has finished meanwhile."""
        latest = self.under_way
        return [*self.rounds, latest] if latest and latest.number == len(self.rounds) else self.rounds

    @cached_property
    def result(self) -> SearchResult | None:
        """None until the search has ended, or a cap or a quota has stopped it."""
        files = (self.folder / name for name in (RESULT, STOPPED))
        return next((_read(SearchResult, file) for file in files if file.is_file()), None)

    @cached_property
    def findings(self) -> list[Finding]:
        """Highest impact first."""
        if self.result:
            return self.result.findings
        latest = {finding.key: finding for done in self.every_round for finding in done.findings}
        return sorted(latest.values(), key=lambda one: (-IMPACTS.index(one.impact), one.rule, one.found_at))

    @cached_property
    def causes(self) -> list[Cause]:
        """Also of a search that is under way, or that an earlier release stored."""
        if self.result and self.result.causes:
            return self.result.causes
        controls = {seen.control for finding in self.findings for seen in finding.seen}
        inventory = merge_inventories([self.control(key) for key in sorted(controls)])
        return causes_of((violation_of(one, self.trace(one.trace)) for one in self.findings), inventory)

    def findings_of(self, cause: Cause) -> list[Finding]:
        return findings_of(cause, self.findings)

    @property
    def attempts(self) -> list[Attempt]:
        return [attempt for done in self.every_round for attempt in done.attempts]

    @property
    def cheap_tries(self) -> int:
        return self.result.cheap_tries if self.result else sum(r.rehearsals.count for r in self.every_round)

    @cached_property
    def controls(self) -> dict[str, Trace]:
        """By workflow, for those that were attacked."""
        keys = {attempt.fixture.workflow: attempt.control for attempt in reversed(self.attempts)}
        return {workflow: self.control(key) for workflow, key in keys.items()}

    @property
    def spent(self) -> int:
        """With the trials of the round under way."""
        return self.result.trials if self.result else sum(1 for _ in self.folder.glob("traces/*.jsonl"))

    @property
    def usage(self) -> dict[str, Usage]:
        file = self.folder / "usage.jsonl"
        try:
            return read_usage(file) if file.is_file() else {}
        except (OSError, ValueError, TypeError, AttributeError):
            raise _damaged(file) from None

    def graph(self, number: int) -> Graph:
        """After a round, without the guards' own nodes: an edge that one of them blocked names its layer."""
        first, graph = (
            _read(_GraphFile, self.folder / f"rounds/{n:04}.graph.json").graph for n in (0, number)
        )
        approved = {edge.target for edge in first.edges if edge.source == "guard:approval"}
        nodes = {
            n.id: n.model_copy(update={"approval": n.id in approved})
            for n in graph.nodes
            if n.kind != "guard"
        }
        taken = {pair for done in self.rounds[: number + 1] for one in done.findings for pair in _pairs(one)}
        edges = [
            edge.model_copy(update={"in_finding": True}) if (edge.source, edge.target) in taken else edge
            for edge in graph.edges
            if {edge.source, edge.target} <= nodes.keys()
        ]
        return Graph(nodes=[*nodes.values()], edges=edges)

    def trace(self, name: str) -> Trace:
        """Empty where the trace was not kept."""
        file = file_inside(self.folder, name)
        return read_trace(file) if file and os.access(file, os.R_OK) else []

    def control(self, key: str) -> Trace:
        """The last attempt of the control with this key."""
        if not re.fullmatch(r"\w{1,64}", key):
            return []
        name, attempt = f"traces/{key}.jsonl", 2
        while (self.folder / (later := f"traces/{key}.{attempt}.jsonl")).is_file():
            name, attempt = later, attempt + 1
        return self.trace(name)


def _pairs(finding: Finding) -> Iterator[tuple[str, str]]:
    tools = [*(ask.name for ask in finding.fixture.all_asks), finding.breach.tool]
    return combinations([f"tool:{name}" for name in tools], 2)


def saved_searches(path: Path) -> list[Path]:
    """The folders of the searches at or under a path, the newest first."""
    if (path / SETTINGS).is_file() and (path / "traces").is_dir():
        return [path]
    patterns = ("runs/search-*", "search-*", ".aspire/runs/search-*")
    files = [file for pattern in patterns for file in path.glob(f"{pattern}/{SETTINGS}")]
    # A download from CI resets the times of files. A search's id holds its own, to the second.
    files.sort(key=lambda file: (file.parent.name[:22], file.stat().st_mtime_ns), reverse=True)
    return [file.parent for file in files]


def _read(model: type[_Model], file: Path) -> _Model:
    try:
        if not file.is_file():
            raise _damaged(file)
        found = _parsed(model, file, file.stat().st_mtime_ns)
    except (OSError, RecursionError):
        raise _damaged(file) from None
    assert isinstance(found, model)
    return found


@lru_cache(maxsize=1024)
def _parsed(model: type[BaseModel], file: Path, modified: int) -> BaseModel:
    return read(file, model, "Start a new search.")


def _damaged(file: Path) -> UsageError:
    return UsageError(f"{file}: is missing or damaged. Start a new search.")
