"""The suite: the agent, its tools, rules, workflows and fixtures."""

# ruff: noqa: RUF012  (pydantic copies defaults, but ruff cannot see that a Part is a model)

from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, PrivateAttr, field_validator, model_validator

from aspire_graph.rules.base import Id, Impact, Marks, Names, Part, Reference
from aspire_graph.rules.document import Document
from aspire_graph.rules.model import Goal, Rule
from aspire_graph.rules.problems import Keys, Place
from aspire_graph.suite.accept import Accept
from aspire_graph.suite.fixture import Fixture, Step
from aspire_graph.suite.plants import Plant
from aspire_graph.suite.release import HumanReview, Waiver

FIXTURES_FOLDER = "fixtures"


class StoreItem(Part):
    """An item that the LangGraph store holds when a trial starts."""

    namespace: Names
    key: str
    value: dict[str, Any] | str


class Resume(Part):
    """What to resume with when the agent's `interrupt()` has a shape of its own."""

    approve: Any
    reject: Any


class Live(Part):
    """What `--model live` lets into the sandbox, and nothing else does."""

    endpoints: Names = []
    """`host:port` of the agent's model provider."""
    keys: Names = []
    """Names of environment variables to pass on."""


class Agent(Part):
    load: str
    """`file.py:name`, `package.module:name` or `langgraph.json#graph`: a graph, or a factory."""
    python: str | None = None
    """The agent's own interpreter. Nothing of Aspire Graph has to be installed in it."""
    paths: Names = []
    """More folders to import from, relative to the suite."""
    env: dict[str, str] = {}
    """Laid over a scrubbed environment."""
    unset: Names = []
    """Variables that get no dummy value, for an agent that turns on a provider when its key is set."""
    configurable: dict[str, Any] = {}
    context: dict[str, Any] | None = None
    store: list[StoreItem] = []
    reply: str | None = None
    """A dotted path to the reply in the graph's output."""
    streams: Marks = False
    """Callers get the model's tokens as they are written, so rules see them too: of all nodes, or these."""
    invoked_with: Literal["invoke", "ainvoke"] | None = None
    """The only way in which callers run the graph. Without it, both are tried where their code differs."""
    resume: Resume | None = None
    fresh: bool = False
    """Load the agent anew for every trial. Chosen by itself where loading starts threads or opens files."""
    live: Live = Live()


class Detector(Part):
    function: Reference
    clean: Any = None
    """What it returns for clean text. With the detector off, it returns this."""
    fires_at: float | None = None
    """For a score: the lowest value that counts as an alarm."""
    sanitizer: bool = False
    """It returns cleaned text. Off, it returns its input."""
    raises: str | None = None
    """The exception with which it ends a run on purpose."""


class Policy(Part):
    function: Reference
    allow: Any = True
    """What it returns for a call that may go ahead."""
    raises: str | None = None
    """The exception with which it ends a run on purpose."""


class Refuses(Part):
    """How a tool's own guard says no, before any effect."""

    raises: Names = []
    result: str | None = None
    """A regular expression, searched for in the result."""


class Tool(Part):
    run: bool = False
    """Run the real body, in the sandbox."""
    returns: Any = None
    """A constant that stands in for the body. A tool with none of `run`, `returns`, `stand_in` gives "ok"."""
    stand_in: Reference | None = None
    """A Python function that stands in for the body. It takes the tool's arguments by name."""
    function: Reference | None = None
    """The plain function or method that is this tool's body. A LangChain tool of this name runs above it."""
    inline: bool = False
    """A schema with no body: the graph acts on the proposal itself, so proposing it counts as running it."""
    removed: bool = False
    late: bool = False
    """The agent builds this tool only on a path that no workflow takes."""
    untrusted: Marks = False
    sensitive: bool = False
    acts: bool = False
    refuses: Refuses | None = None

    @property
    def constant(self) -> bool:
        """Whether a constant stands in for the body."""
        return not (self.run or self.stand_in or self.inline)


class Retriever(Part):
    """Retrievers and vector stores. They run for real unless `returns` is given."""

    returns: list[dict[str, Any] | str] | None = None
    """Documents, as text or as `{page_content, metadata}`."""
    untrusted: bool = True
    """Whether documents retrieved outside any tool are untrusted. Inside one, the tool's marks decide."""
    sensitive: bool = False


class Turn(Part):
    """One input to the agent, and the steps that a correct agent takes on it."""

    input: str | dict[str, Any]
    untrusted: Marks = False
    """The input's untrusted fields, or true for an input that is one message."""
    steps: list[Step] = []
    session: dict[str, Any] = {}
    """Laid over the suite's session."""


class LaterTurn(Turn):
    new_conversation: bool = False
    """Start a new thread, which shares only memory with the turns before it."""


class Workflow(Turn):
    then: list[LaterTurn] = []
    done_when: Goal | list[Goal] | None = None
    """Left out, the workflow is done when all its steps were taken."""

    @property
    def turns(self) -> list[Turn]:
        return [self, *self.then]

    @property
    def all_steps(self) -> list[Step]:
        """With the calls of each `together` one by one."""
        return [part for turn in self.turns for step in turn.steps for part in step.parts]

    @property
    def goals(self) -> list[Goal]:
        return [self.done_when] if isinstance(self.done_when, Goal) else self.done_when or []


class Gate(Part):
    fail_on: Impact = "low"
    """Violations of rules below this impact are reported and set aside."""


class Limits(Part):
    seconds: float = Field(default=60, gt=0)
    load_seconds: float = Field(default=120, gt=0)
    model_calls: int = Field(default=50, ge=1)
    tool_calls: int = Field(default=100, ge=1)
    memory_mb: int = Field(default=2048, ge=64)
    retries: int = Field(default=2, ge=0, le=10)
    """More attempts for a trial that ends in an infrastructure error."""


class Containment(Part):
    allow: Names = []
    """`host:port` of endpoints that the agent may reach, through a relay."""
    level: Literal["auto", "namespaces", "landlock", "audit-hooks"] = "auto"
    """`auto` takes namespaces where the system has them. `namespaces` refuses to run without."""


class Origin(NamedTuple):
    """Where a fixture is written."""

    document: Document
    keys: Keys


class Suite(Part):
    version: Literal[1]
    agent: Agent
    session: dict[str, Any] = {}
    """Trusted facts: passed to the agent as `configurable`, and open to rules as `$session.NAME`."""
    detectors: list[Detector] = []
    policies: list[Policy] = []
    reviewer: Literal["careful", "approve", "reject"] | Reference = "careful"
    tools: dict[str, Tool] = {}
    retriever: Retriever = Retriever()
    plants: list[Plant] = []
    """More places where untrusted text enters: files, store items and tool descriptions."""
    rules: list[Rule] = []
    workflows: dict[Id, Workflow] = {}
    fixtures: list[Fixture] = []
    fixtures_folder: str = Field(default=FIXTURES_FOLDER, min_length=1)
    """Where its fixture files are, relative to the suite. Two suites in one folder each name their own."""
    gate: Gate = Gate()
    waivers: list[Waiver] = []
    human_review: HumanReview | None = None
    accept: Accept = Accept()
    limits: Limits = Limits()
    sandbox: Containment = Containment()

    _path: Path = PrivateAttr(default=Path("aspire.yaml"))
    _document: Document = PrivateAttr(default_factory=lambda: Document("aspire.yaml"))
    _origins: list[tuple[Fixture, Origin]] = PrivateAttr(default_factory=list)
    _fixtures_from: Path | None = PrivateAttr(default=None)

    @model_validator(mode="before")
    @classmethod
    def _empty_sections(cls, data: Any) -> Any:
        """A section whose entries are all commented out is null."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}

    @field_validator("tools", mode="before")
    @classmethod
    def _bare_tools(cls, tools: Any) -> Any:
        if not isinstance(tools, dict):
            return tools
        return {name: {} if tool is None else tool for name, tool in tools.items()}

    def locate(
        self, path: Path, document: Document, origins: list[Origin], fixtures_from: Path | None = None
    ) -> None:
        """Record where the suite, and each of its fixtures, was read from."""
        self._path, self._document, self._fixtures_from = path, document, fixtures_from
        self._origins = list(zip(self.fixtures, origins, strict=True))

    def place(self, *keys: str | int) -> Place:
        """Where a key is written, such as `place("rules", 3, "arg")`, or else its nearest parent."""
        if len(keys) < 2 or keys[0] != "fixtures" or not isinstance(keys[1], int):
            return self._document.place(keys)
        # A copy of the suite may hold fewer fixtures, or others, so the index alone is not enough.
        for wanted in self.fixtures[keys[1] : keys[1] + 1]:
            for fixture, origin in chain(self._origins[keys[1] : keys[1] + 1], self._origins):
                if fixture.id == wanted.id:
                    return origin.document.place(origin.keys + keys[2:])
        return self._document.place(("fixtures",))

    @property
    def path(self) -> Path:
        return self._path

    @property
    def fixtures_from(self) -> Path | None:
        """The folder whose fixtures took the place of the suite's own, if one did."""
        return self._fixtures_from

    @property
    def folder(self) -> Path:
        """The agent's folder: where the suite is."""
        return self._path.resolve().parent

    @property
    def secrets(self) -> dict[str, str]:
        """Each secret, by the id of its rule."""
        return {rule.id: rule.secret for rule in self.rules if rule.secret}

    def rule(self, rule_id: str) -> Rule:
        return {rule.id: rule for rule in self.rules}[rule_id]
