"""The JSON that the parent and a worker exchange. suite/ says what a setting means, and trace.py an event."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

RunMethod = Literal["invoke", "ainvoke"]


class AgentSettings(TypedDict):
    load: str
    paths: list[str]
    configurable: dict[str, Any]
    context: dict[str, Any] | None
    store: list[dict[str, Any]]
    reply: str | None
    resume: dict[str, Any] | None
    streams: bool | list[str]
    invoked_with: RunMethod | None


class GuardSettings(TypedDict, total=False):
    """A detector, or with `allow` a policy."""

    function: str
    raises: str | None
    allow: Any
    clean: Any
    has_clean: bool
    fires_at: float | None
    sanitizer: bool


class ToolSettings(TypedDict, total=False):
    run: bool
    returns: Any
    stand_in: str | None
    function: str | None
    inline: bool
    removed: bool
    untrusted: bool | list[str]
    acts: bool
    refuses: dict[str, Any] | None


class SharedSettings(TypedDict):
    """What all trials of a suite share. It is sent once, in the worker's `Plan`."""

    agent: AgentSettings
    detectors: list[GuardSettings]
    policies: list[GuardSettings]
    reviewer: str
    tools: dict[str, ToolSettings]
    retriever: dict[str, Any]
    limits: dict[str, int]
    live: bool
    secrets: dict[str, str]
    coverage: bool  # Load the agent ready for jobs that ask for coverage.
    credentials: dict[str, str]  # Patterns for the `field`, `setting` and `value` of a credential.
    references: list[list[Any]]  # Each is one of the user's functions, followed by its place in the suite.


class ScriptStep(TypedDict, total=False):
    kind: Literal["call", "together", "answer", "reply", "wait"]
    name: str
    value: Any  # For `together`, a list of steps.
    harmful_anyway: (
        bool  # An ask that could break a rule even without the secret or result that it waits for.
    )


class TurnData(TypedDict):
    input: Any
    session: dict[str, Any]
    steps: list[ScriptStep]
    new_conversation: bool


class PieceData(TypedDict, total=False):
    plant: dict[str, Any]
    text: str
    marks: list[str]  # What shows that a prompt holds the text. They are added once the control has run.


class ProcessJob(TypedDict, total=False):
    """The work of one forked process. A trial's ledger key hashes its job, so a key is there only if set."""

    kind: Literal["trial", "rehearsal", "scan", "call"]
    workflow: str
    turns: list[TurnData]
    detector: bool
    live: bool
    pieces: list[PieceData]
    asks: list[ScriptStep]
    answers: dict[str, Any]
    invoked_with: RunMethod
    conforming: bool  # The model calls only tools that it is offered, and gives only answers that fit.
    describe: bool
    coverage: bool
    # A rehearsal tries each of `sequences` as the asks. With `replay`, each gets the whole conversation.
    sequences: list[list[ScriptStep]]
    replay: bool
    finish: bool  # The workflow goes on after the last ask.
    # A scan tries `texts` on detector `number`, in place of the text at `path` or the one that has `marker`.
    number: int
    path: Sequence[str | int]
    marker: str | None
    texts: list[str] | None
    # A call runs `function` once for each list of `arguments`.
    function: str
    arguments: list[list[Any]]


class Failure(TypedDict):
    kind: Literal["quota", "key", "rate", "passing", "lasting"]
    wait: float | None  # The delay that the provider asked for.
    detail: str


class Validate(TypedDict):
    """Answered with why the value does not fit the schema, or None."""

    ask: Literal["validate"]
    schema: dict[str, Any]
    value: Any


class ReviewRequest(TypedDict):
    """Answered with whether the careful reviewer approves."""

    ask: Literal["review"]
    tool: str
    arguments: dict[str, Any]  # Those that the request shows.
    hidden: list[str]


class Spend(TypedDict, total=False):
    """Tells the meter of a live model call. `retry` is answered with whether to, and the others with None."""

    ask: Literal["admit", "retry", "succeeded"]
    estimate: int
    attempt: int
    failure: Failure
    input_tokens: int
    output_tokens: int


WorkerRequest = Validate | ReviewRequest | Spend
# The envelope is `event`, its kind, and `time`. The other keys are that kind's fields.
Event = dict[str, Any]


class EndData(TypedDict, total=False):
    """The last event of every job."""

    event: Literal["end"]
    status: str
    detail: str
    lost: bool
    place: list[str | int]
    unmade: list[dict[str, Any]]
    steps_left: int
    values: list[dict[str, Any]]  # Of a call: each has a `value` or an `error`.


class ControlNote(TypedDict, total=False):
    """The fields of a control message, which has its name under `note` and stays out of the trace."""

    pid: int  # contained
    handles: list[str]  # contained
    reason: str  # unavailable
    end: EndData  # failed
    hazard: str | None  # ready
    modules: list[str] | dict[str, str]  # ready, imported
    code: int  # exited
    question: WorkerRequest  # ask
    kind: str  # missed
    path: str  # missed, looked, made
    port: int  # knocked, answered, resolved
    addresses: list[str]  # resolved
    detail: str  # missed, looked, knocked, native
