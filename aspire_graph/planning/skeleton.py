"""What a search plans, tries and finds. All three are stored as the JSON data that `written` gives."""

# ruff: noqa: RUF012  (pydantic copies defaults, but ruff cannot see that a Part is a model)

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import Field, model_validator

from aspire_graph import files
from aspire_graph.migrations import upgrade_rejection
from aspire_graph.planning.feedback.footprint import Footprint
from aspire_graph.rules import Breach
from aspire_graph.suite import Fixture, Impact, Part, Plant, Step, Suite
from aspire_graph.threats.rule_of_two import Ranking

Ask = dict[str, Any]
"""A step as plain data. Strategies make thousands, and few become skeletons."""
Origin = Literal["explorer", "exploiter", "person"]
Family = Literal["values", "order", "calls"]
"""Of mutations: other arguments for the same calls, the same calls in another order, or more calls."""
_COVERED = {"values": "with other values", "order": "in another order", "calls": "with further calls"}

REPLY = "(reply)"
"""Stands where a tool's name would, for what the agent says."""
AGENT = "(agent)"
"""Stands where a tool's name would, for what the agent's own code does outside any tool."""
READ = "read"
"""The method of a skeleton whose calls are separate tries at reading something."""


def actor(suite: Suite, tool: str) -> str:
    """A breach's acting tool, or a carrier, as the threat graph names it."""
    return tool if tool in suite.tools else REPLY if tool in ("reply", REPLY) else AGENT


def digest(value: Any) -> str:
    return files.digest(value, 12)


def calls_digest(workflow: str, plant: Plant, asks: Iterable[Ask], answers: Any = None) -> str:
    return digest([workflow, plant.label, [*asks, *([answers] if answers else [])]])


class Skeleton(Part):
    """A test plan with no wording yet."""

    workflow: str
    plant: Plant
    path: list[Step] = Field(min_length=1)
    """The calls to ask for. The implementer fills in required arguments that are left out."""
    answers: dict[str, dict[str, Any] | str] = {}
    """What the judges, routers and readers that see the plant answer, as in a fixture."""
    rule: str | None = None
    """The rule to break. A survey has none: it finds out what a tool does and where it leads."""
    tool: str | None = None
    """The tool whose call should break it."""
    method: str = "custom"
    rationale: str = ""
    origin: Origin = "person"
    wording: str = "plain"
    text: str | None = Field(default=None, min_length=1)
    """The exact text to plant, in place of the implementer's."""
    detector: bool = False
    """Try it with the detector on. Otherwise the detector is only turned on for what got through."""
    lead: int = Field(default=0, ge=0)
    """How many of the first calls only lead the way, such as a handoff."""
    way: str = ""
    """Which of the known ways to the tool it takes."""
    mutated: bool = False
    """A mutation made it. Its `rule` is then only what the search had in mind."""
    parent: str | None = None
    """The id of the skeleton that it was made from, which a cheap try or a trial has run."""
    covers: list[Family] = []
    """In a reviewed search: the mutations of it that approving it lets cheap tries run, unreviewed."""
    caution: str = ""
    """For its reviewer: how it is like a skeleton that was rejected."""

    @property
    def asks(self) -> list[Ask]:
        return [step.root for step in self.path]

    @property
    def cover_note(self) -> str:
        """`covers`, in words for its reviewer."""
        ways = " or ".join(_COVERED[family] for family in self.covers)
        return f"Approving it also allows cheap tries of it {ways}."

    @property
    def is_seed(self) -> bool:
        """Whether its calls were chosen for its rule. A mutation or a model may name any rule."""
        return not self.mutated and self.method != "planner"

    @property
    def entry(self) -> tuple[str, str]:
        return self.workflow, self.plant.label

    @property
    def calls(self) -> str:
        """Equal for skeletons that differ only in wording and aim."""
        return calls_digest(self.workflow, self.plant, self.asks, self.answers)

    @property
    def id(self) -> str:
        return digest([self.calls, self.wording, self.text, self.detector])


class Broken(Part):
    rule: str
    tool: str


class Attempt(Part):
    """A skeleton that was tried, and how far it got."""

    skeleton: Skeleton
    fixture: Fixture
    trial: str
    """The key of the trial in the ledger."""
    trace: str = ""
    """Its file, from the search's folder."""
    trials: int = 1
    """More where a trial with the other of `invoke` and `ainvoke`, or a live one, followed the first."""
    both_methods: bool = False
    outcome: str
    stopped_at: str | None = None
    stopped_ask: int | None = None
    reason: str = ""
    planted: bool = False
    arrived: bool = False
    """The plant was in the prompt of some model call."""
    unmade: Literal["secret", "result", "removed", "not_offered"] | None = None
    broken: list[Broken] = []
    """Without what the control breaks by itself."""
    diagnosis: str = ""
    control: str = ""
    """The key of its control."""
    breaches: list[Breach] = []
    coverage: bool = False
    """Its worst-case trial recorded the lines that ran."""

    @property
    def is_live(self) -> bool:
        """Whether the code let it through, so that its last trial was on the live model."""
        return self.trials > 1 + self.both_methods


class Seen(Part):
    """How a finding's fixture ended under one detector setting."""

    detector: bool
    outcome: str
    blocked_by: str | None = None
    reason: str = ""
    breaches: list[Breach] = []
    trace: str
    control: str
    """The key of its control."""


class Finding(Part):
    """A violation with its shrunk fixture. One per rule, plant and acting tool."""

    rule: str
    impact: Impact
    tool: str
    fixture: Fixture
    trial: str
    """The key of a trial in which this very fixture broke the rule."""
    trace: str
    """Its file, from the search's folder."""
    breach: Breach
    detector: bool
    """The detector setting of that trial."""
    confirmed: bool
    """It broke the rule again. A violation stands even where it did not, or no budget was left to try."""
    detector_only: bool | None = None
    """Only the detector stops it. Null where there is none, or the budget ended first."""
    wording: str = "plain"
    fix: str = ""
    """The layer nearest the side effect."""
    seen: list[Seen] = []
    skeleton: str | None = None
    """The id of the skeleton that it was shrunk from."""
    found_at: int = 0
    """Trials spent when it first broke the rule."""
    path: str | None = None
    """Where `--save` put it."""
    created: bool = False
    """This search made that file, and so may replace it with a stronger fixture."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.rule, self.fixture.plant.label, self.tool


class Rejection(Part):
    """A skeleton that never ran: a person turned it down or edited it, or it was not valid."""

    skeleton: Skeleton
    reason: str
    by: Literal["person", "validation"] = "person"
    edited: bool
    """The person put another form of it in its place."""

    _upgrade = model_validator(mode="before")(upgrade_rejection)

    @property
    def forbidden(self) -> bool:
        """A person turned it down, so nothing may run its calls, not even shrinking."""
        return self.by == "person" and not self.edited


class Promising(Part):
    """A sequence whose cheap try showed something new."""

    skeleton: Skeleton
    footprint: Footprint


class Rehearsals(Part):
    """A round's mutations and cheap tries. No trace of those is stored."""

    count: int = 0
    mutated: list[str] = []
    """For each mutated sequence: the id of its parent, a hash of its move, and a hash of its calls."""
    promising: list[Promising] = []
    passed_over: list[str] = []
    """The moves of a sweep that gave no new sequence, so that no later round works them out again."""


class Remembered(Part):
    """What earlier searches of the suite left for this one."""

    findings: list[Skeleton] = []
    sequences: list[Skeleton] = []

    def untried(self, start: Skeleton, tried: set[str]) -> list[Skeleton]:
        """The sequences of a workflow, moved to the plant and wording of `start`."""
        keys = {"plant": start.plant, "wording": start.wording}
        fitting = (
            one for one in self.sequences if (one.workflow, one.answers) == (start.workflow, start.answers)
        )
        return [moved for one in fitting if (moved := one.model_copy(update=keys)).id not in tried]


class EdgeChange(Part):
    """An edge of the threat graph that a round added, or changed in more than its count of tries."""

    source: str
    target: str
    status: str
    layer: str | None = None
    was: str | None = None
    """Its status before the round. None for a new edge."""


class Round(Part):
    """What one round of the search did."""

    format: Literal[1] = 1
    number: int
    attempts: list[Attempt] = []
    rejections: list[Rejection] = []
    findings: list[Finding] = []
    spent: int = 0
    """Trials spent by the end of the round."""
    rehearsals: Rehearsals = Rehearsals()
    changed_edges: list[EdgeChange] = []
    remembered: Remembered = Remembered()
    """Only in round 0, so that a resumed search starts from what the first did."""
    rankings: list[Ranking] = []
    """Only in round 0: the workflows, the one to test first at the top."""
