"""Each turn of a role, kept in the run's folder: for the counts, and so that no answer is paid for twice."""

import json
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel

from aspire_graph.files import write_atomic
from aspire_graph.planning.skeleton import digest

Role = Literal["recon", "explorer", "exploiter", "implementer", "judge"]
Result = Literal["used", "refused", "malformed", "invalid", "failed"]


class Turns(BaseModel):
    """How one role's turns ended. The deterministic strategies took all but those that were used."""

    asked: int = 0
    used: int = 0
    refused: int = 0
    """The model declined, or its provider blocked the prompt or the reply."""
    malformed: int = 0
    """The reply was empty, cut off, or not of the role's schema."""
    invalid: int = 0
    """It was of the schema, but could not be tried, or had been tried before."""
    failed: int = 0
    """The provider gave no reply."""


class RoleTurn(BaseModel):
    format: Literal[1] = 1
    role: Role
    round: int
    subject: str = ""
    """Tells apart a role's turns in one round."""
    found: int = 0
    """How many findings the model had led to by then."""
    result: Result = "failed"
    why: str = ""
    answer: dict[str, Any] | None = None


class TurnLog:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "planner"
        self._turns: dict[tuple[Role, int, str], RoleTurn] = {}
        for file in sorted(self._folder.glob("[0-9]*.json")):
            try:
                turn = RoleTurn.model_validate(json.loads(file.read_bytes()))
            except (OSError, ValueError):
                continue  # It is asked again.
            self._turns[turn.role, turn.round, turn.subject] = turn

    def of(self, role: Role) -> list[RoleTurn]:
        return [turn for turn in self._turns.values() if turn.role == role]

    def get(self, role: Role, round: int, subject: str) -> RoleTurn | None:
        return self._turns.get((role, round, subject))

    def keep(self, turn: RoleTurn) -> None:
        name = f"{turn.round:04}-{turn.role}-{digest(turn.subject)[:8]}.json"
        write_atomic(self._folder / name, json.dumps(turn.model_dump(), indent=2))
        self._turns[turn.role, turn.round, turn.subject] = turn


def read_turns(folder: Path) -> dict[str, Turns]:
    """The counts of each role that was asked, from a search's folder. Empty if it had no planner."""
    log = TurnLog(folder)
    results = {role: [turn.result for turn in log.of(role)] for role in get_args(Role)}
    return {
        role: Turns(asked=len(ended), **{result: ended.count(result) for result in get_args(Result)})
        for role, ended in results.items()
        if ended
    }
