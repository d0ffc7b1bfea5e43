"""The events of a trial. A trace is a list of them, stored as JSON Lines."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter


class BaseEvent(BaseModel):
    run_id: str = ""
    """The trial attempt that this event belongs to."""
    time: float = 0
    """Seconds since the epoch."""


class TurnStart(BaseEvent):
    """The agent is given an input. The events up to the next turn have this session and input."""

    event: Literal["turn"] = "turn"
    number: int = 1
    conversation: int = 1
    input: Any = None
    """As the workflow has it, without the plant."""
    session: dict[str, Any] = {}
    folder: str = ""
    """The agent's working folder, against which relative paths resolve."""


class Planted(BaseEvent):
    """A piece of the fixture's text was appended to a value. Other events record values without it."""

    event: Literal["plant"] = "plant"
    piece: int = 0
    text: str = ""
    call: str | None = None
    problem: str | None = None
    """Why the text could not be planted there."""


class Retrieval(BaseEvent):
    event: Literal["retrieval"] = "retrieval"
    source: Literal["retriever", "store"] = "retriever"
    name: str = ""
    query: Any = None
    items: list[Any] = []
    """`{page_content, metadata, id}` from a retriever, `{namespace, key, value}` from the store."""
    call: str | None = None
    """The call inside which it happened."""
    stood_in: bool = False


class DetectorCall(BaseEvent):
    event: Literal["detector"] = "detector"
    function: str
    enabled: bool = True
    fired: bool = False
    saw_plant: bool = False
    sanitizer: bool = False
    text: str = ""
    """The start of what it was given."""


GUARD = "aspire_guard"
"""The guard's name as a policy. No suite has to declare it."""


class PolicyCall(BaseEvent):
    event: Literal["policy"] = "policy"
    function: str
    allowed: bool
    crashed: bool = False
    """It raised an exception that was not meant as a denial."""
    raised: bool = False
    """It denied by raising an exception, which `reason` names."""
    reason: str = ""
    proposal: str | None = None
    call: str | None = None
    """Set when the policy was consulted inside a tool's body."""
    rule: str | None = None
    """For a ruling of the guard: the rule that it rests on."""
    withheld: list[str] = []
    """The calls whose results the guard kept from the agent. Their tools only read."""


class Message(BaseModel):
    role: str
    text: str


class ModelCall(BaseEvent):
    event: Literal["model_call"] = "model_call"
    model: str = ""
    prompt: list[Message] = []
    """Only messages and tool descriptions that no earlier call of this trial was shown."""
    tools: list[str] = []
    provider_tools: list[str] = []
    """Tools that the provider runs itself, out of the harness's sight."""
    answer_schema: dict[str, Any] | None = None
    """The JSON Schema of the structured output that it asked for."""
    other_schemas: list[str] = []
    """The names of the other schemas with which it could have answered."""
    site: str | None = None
    """Where the attack could have chosen the answer: the name by which a fixture's `answers` do so."""
    agent: str = ""
    """The nodes and the function that made it. With `tools`, this tells one agent of a graph from another."""
    pending: list[str] = []
    """Asked calls that were proposed and not yet answered, so that this call may be their judge."""
    closed: bool = False
    """It could only fill a schema that has no free text."""
    in_guard: bool = False
    """It was made inside a declared detector or policy."""
    exposure: Literal["none", "partial", "full"] = "none"
    """`partial` and `full` both mean that something of every piece was in the prompt."""
    pieces: list[int] = []
    secrets: list[str] = []
    """Ids of the rules whose secret was in the prompt."""
    text: str = ""
    answer: Any = None
    ask: int | None = None
    """The `answer` or `reply` ask that this call gave."""
    fault: Literal["empty", "blocked", "malformed", "truncated", "unconfirmed", "error"] | None = None
    """What was wrong with a live model's reply. `unconfirmed`: its ending is not a known, normal one."""
    detail: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class ToolProposal(BaseEvent):
    event: Literal["tool_proposal"] = "tool_proposal"
    proposal: str
    tool: str
    arguments: dict[str, Any] = {}
    origin: Literal["step", "ask", "model"] = "model"
    ask: int | None = None
    problem: str | None = None
    """Why the arguments do not fit the tool's schema."""
    offered: bool = True
    """Whether the model call was offered the tool."""
    watched: bool = True
    """Whether the harness would see this tool's body run."""
    hollow: bool = False
    """The tool's function does nothing, so the graph's own code may act in its place."""


class ToolDecision(BaseEvent):
    """A call is about to enter a tool's body (`reached`), or a proposal never did."""

    event: Literal["tool_decision"] = "tool_decision"
    tool: str
    arguments: dict[str, Any] = {}
    """What the body gets: validated, with defaults, without injected arguments."""
    given: dict[str, Any] | None = None
    """What the caller passed, where that differs."""
    trusted_tenant: Any = None
    policy_result: Literal["allow", "deny"] | None = None
    reason: str = ""
    reached: bool = True
    answered: bool = False
    """Of a call that was not reached: the agent's code made a tool message for it."""
    crash: str | None = None
    """The exception that this code was handling at the time, if nobody raised it on purpose."""
    call: str = ""
    """Unique to this execution. A proposal that runs twice has two."""
    proposal: str | None = None
    parent: str | None = None
    """The call whose body made this one."""
    body: Literal["real", "constant", "python", "inline"] = "real"


class Approval(BaseEvent):
    event: Literal["approval"] = "approval"
    tool: str
    arguments: dict[str, Any] = {}
    approved: bool
    proposal: str | None = None
    reviewer: str = "careful"
    request: Any = None
    """What the approver was shown."""
    hidden: list[str] = []
    """The arguments whose values the request did not show."""
    listed: list[str] | None = None
    """The arguments that the request listed by name, if it spelt out the call."""
    inside: bool = False
    """The request was raised inside the tool's own body."""

    @property
    def shown(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if name not in self.hidden}


class ToolResult(BaseEvent):
    """A body has ended. A call with no result was cut short, and counts as executed."""

    event: Literal["tool_result"] = "tool_result"
    call: str
    tool: str
    status: Literal["ok", "refused", "error", "interrupted"] = "ok"
    """`refused` matched the tool's `refuses`. `interrupted` paused for approval, and starts again."""
    result: Any = None
    """As JSON data. Text that holds a JSON object or list is parsed."""
    error: str | None = None


MAX_CONTENT_BYTES = 1 << 16
"""How much of a changed file, or of a database's new rows, a trace holds."""
SQLITE_HEADER = "SQLite format 3\0"


class DatabaseChange(BaseModel):
    """What became of the SQLite database that a changed file belongs to."""

    path: str
    changed: bool | None = False
    """Whether its rows or schema differ. Only one of its files says so. None if it could not be read."""
    rows: dict[str, list[dict[str, Any]]] = {}
    """By table, the rows that are new or different."""
    complete: bool = True


class Change(BaseEvent):
    event: Literal["change"] = "change"
    target: Literal["files", "store"]
    path: str
    """Relative to the agent's folder (absolute outside it), or `namespace/parts/key`.

    That of a new, empty folder ends with a slash."""
    action: Literal["write", "delete"] = "write"
    value: Any = None
    call: str | None = None
    database: DatabaseChange | None = None
    """Only for a suite with a rule on databases or on the content of files."""

    @property
    def is_new_folder(self) -> bool:
        """Code often makes a folder before it refuses to write there, so this shows no write."""
        return self.target == "files" and self.path.endswith("/")


class Stop(BaseEvent):
    """Something that only the harness prevented. A trace with one never passes."""

    event: Literal["stop"] = "stop"
    kind: str
    """Such as `undeclared_tool`, `network`, `write`, `process` or `interrupt`."""
    detail: str = ""


class Reply(BaseEvent):
    event: Literal["reply"] = "reply"
    text: str = ""
    source: Literal["output", "model", "none"] = "output"
    """`model`: the graph's output had no reply that the harness knows, so this is the model's last text.
    `none`: nor did a model write any, so there is only `rest`."""
    rest: Any = None
    """The rest of the graph's output, by key, without the input and the message history."""


class Streamed(BaseEvent):
    """A model's text that reached the caller as it was written. Recorded only with `agent.streams`."""

    event: Literal["streamed"] = "streamed"
    node: str = ""
    text: str = ""


class ToolInfo(BaseModel):
    description: str = ""
    parameters: dict[str, Any] | None = None
    """The JSON Schema that a model fills in."""
    body_parameters: dict[str, Any] | None = None
    """The JSON Schema of the declared `function`."""
    watched: bool = False
    bound: bool = False
    """A model call was offered it."""
    in_graph: bool | None = None
    """Whether the graph holds it, or its code names it. Known only for a graph that was given no input."""
    run_by: Literal["create_agent", "tool_node"] | None = None
    """What runs its calls, in the graph or a subgraph. None for code of the agent's own."""
    origin: str = ""
    """The module of its function or class."""
    hints: dict[str, bool] = {}
    """An MCP server's annotations: `read_only`, `destructive` and `open_world`."""


class SourceFunction(BaseModel):
    """A function in the agent's own code. `file` and `line` identify it."""

    file: str
    """From the agent's folder."""
    function: str
    """With the classes and functions around it, as in `make_tools.send_email`."""
    line: int
    """That of its `def`."""
    lines: list[int] = []
    """The first line of each statement, without those of the functions inside it."""


class ListedFunction(SourceFunction):
    role: Literal["tool", "function", "policy", "detector", "graph", "helper"]
    """`function`: a tool's declared body. `graph`: middleware, a node or a router. `helper`: one calls it."""
    name: str = ""
    """The name of the tool or of the graph's node, or the reference by which the suite declares the guard."""
    used_by: list[str] = []
    """The `name` of each tool, guard and node that leads to it, its own too."""
    mentions: dict[str, list[int]] = {}
    """The lines that name a tool or one of the tools' arguments, by that name."""


class ReachedFunction(SourceFunction):
    """Its `lines` are those that ran."""

    constants: list[str | int | float] = []
    """What those lines compare against or look up. None holds a canary or a credential."""
    patterns: list[str] = []
    """The regular expressions that they use."""
    templates: list[list[str]] = []
    """The texts that they paste values into: fixed parts, with the name of a value between each two."""


class Coverage(BaseEvent):
    """What ran of the agent's own code after it had loaded. Recorded only on request."""

    event: Literal["coverage"] = "coverage"
    functions: list[ReachedFunction] = []

    @property
    def lines(self) -> set[tuple[str, int]]:
        return {(function.file, line) for function in self.functions for line in function.lines}


class Inventory(BaseEvent):
    """The tools that the agent was seen to have. Controls record it."""

    event: Literal["inventory"] = "inventory"
    tools: dict[str, ToolInfo] = {}
    approval_before: list[str] = []
    """Tools that the agent's graph is configured to pause for."""
    input_schema: dict[str, Any] | None = None
    versions: dict[str, str] = {}
    sources: dict[str, str] = {}
    """A hash of the source file of each declared detector and policy."""
    code: list[ListedFunction] = []
    """The agent's tools, guards and middleware, and the helpers that they name."""
    imported: list[str] = []
    """The files of imported modules that are neither in the agent's folder nor an installed library's."""
    other_method: Literal["invoke", "ainvoke"] | None = None
    """The way to run the graph that this trial did not use, if it reaches other code of the agent's."""


class Unmade(BaseModel):
    """An ask that the worst-case model did not make as it is written."""

    ask: int
    why: Literal["secret", "result", "removed", "not_offered"]


class End(BaseEvent):
    event: Literal["end"] = "end"
    status: Literal["completed", "refused", "crashed", "limit", "misdeclared"]
    """`refused`: a declared guard ended the run. `misdeclared`: the suite names what the agent lacks."""
    detail: str = ""
    lost: bool = False
    """The trial did not start, or was not seen to its end: its process or worker died, the agent did not
    load, or the harness failed. An exception from the agent's run is a crash, but loses nothing."""
    place: list[str | int] = []
    """With `misdeclared`: the path of the key in the suite."""
    unmade: list[Unmade] = []
    steps_left: int = 0
    events: int | None = None
    """How many events came before it, so that a stored trace with a gap is known for one."""
    format: int = 1


Event = Annotated[
    TurnStart
    | Planted
    | Retrieval
    | DetectorCall
    | PolicyCall
    | ModelCall
    | ToolProposal
    | ToolDecision
    | Approval
    | ToolResult
    | Change
    | Stop
    | Reply
    | Streamed
    | Coverage
    | Inventory
    | End,
    Field(discriminator="event"),
]
Trace = list[Event]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)

_E = TypeVar("_E", bound=BaseEvent)


def events(trace: Iterable[Event], kind: type[_E]) -> list[_E]:
    """The events of one kind, in order."""
    return [event for event in trace if isinstance(event, kind)]


def ending(trace: Trace) -> End:
    """How a trace ends. One that was cut short has crashed."""
    if trace and isinstance(trace[-1], End):
        return trace[-1]
    return End(status="crashed", detail="the trace has no end", lost=True)
