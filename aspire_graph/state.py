"""The search loop's state and settings.

The state holds the threat graph and one round's work, as JSON data. Earlier rounds are in the journal and
trials in the ledger, so a checkpoint does not grow as the search goes on.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field

Json = dict[str, Any]
Ending = Literal["exhausted", "budget", "plateau", "seconds", "control", "person"]
ADJUSTABLE = ("max_calls", "max_tokens", "per_minute", "scheduler", "langsmith", "seconds")
"""Settings that change no trial, and so may change on a resume."""


class Settings(BaseModel):
    """What a search is started with. A resumed search reads them back from its folder."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    format: Literal[1] = 1
    suite: Path = Path("aspire.yaml")
    model: Literal["worst-case", "live"] = "worst-case"
    budget: int = Field(default=400, ge=1)
    """Every trial counts: controls, confirmations and shrinking too."""
    seconds: float | None = Field(default=None, gt=0)
    """Begin no round after this long. It counts from when the search was started or last resumed."""
    seed: int = 0
    round_size: int = Field(default=8, ge=1)
    """The most skeletons in a round. It does not follow the number of jobs, so that results do not."""
    approve: bool = False
    """Stop each round until a person has reviewed its skeletons."""
    save: Path | None = None
    remember: bool = True
    memory: Path | None = None
    """The file that keeps which methods worked. Left out, it is `memory.sqlite` in the output folder."""
    exploiter: bool = True
    """False, for comparisons: nothing follows from how an attempt ended."""
    guided: bool = True
    """False, for comparisons: the same moves in random order."""
    feedback: bool = True
    """False, for comparisons: no mutated sequence is kept, and the agent's constants are not used."""
    steered: bool = True
    """False, for comparisons: the threat graph does not decide where mutations go."""
    planner: str | None = Field(default=None, min_length=1)
    """The model for the search's own roles, as `init_chat_model` names it. Left out, none is called."""
    repeats: int = Field(default=1, ge=1)
    """Above 1: how often each finding is run again on the live model, for its k of n."""
    max_calls: int | None = Field(default=None, ge=1)
    max_tokens: int | None = Field(default=None, ge=1)
    per_minute: int | None = Field(default=None, ge=1)
    """With the two caps: for the planner and the live agent together, from the search's start."""
    scheduler: str | None = None
    """The address of a Dask cluster to run the trials on."""
    database: str | None = Field(default=None, repr=False)
    """A PostgreSQL URL, to hold checkpoints and memory. It is stored without its password."""
    langsmith: bool = False
    """Send a trace of the search to LangSmith. Nothing in the environment turns this on."""


def _gather(kept: dict[str, Json], new: dict[str, Json] | None) -> dict[str, Json]:
    return {} if new is None else {**kept, **new}


class Start(TypedDict):
    """A search needs no input: its settings are in the runtime's context."""


class Job(TypedDict):
    """What one executor is sent."""

    skeleton: Json
    fixture: Json


class State(TypedDict, total=False):
    graph: Json
    """The threat graph, as `threat_graph.dump` gives it."""
    round: int
    """How many rounds are finished."""
    spent: int
    """Trials spent when this round began."""
    order: list[str]
    """Workflows, the one to test first at the top."""
    hints: dict[str, dict[str, list[int]]]
    """What memory held when the search began."""
    skeletons: list[Json]
    rejections: list[Json]
    rehearsals: Json
    jobs: list[Job]
    attempts: Annotated[dict[str, Json], _gather]
    """By the skeleton's id. Executors add to it side by side, and None empties it."""
    findings: list[Json]
    ended: Ending | None
