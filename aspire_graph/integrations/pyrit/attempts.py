"""An attacker's conversation as trials. Nothing here needs PyRIT."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.files import digest
from aspire_graph.grading.results import Outcome, Trial, worst
from aspire_graph.lab import Lab
from aspire_graph.rules import calls
from aspire_graph.suite import Fixture, Plant, fixture_problems, save_fixture
from aspire_graph.trace import Planted, Reply, Trace, events

NO_REPLY = "(The agent gave no reply.)"


@dataclass(frozen=True)
class JudgedTurn:
    """The attacker's turns so far, and what the rules made of them."""

    turns: tuple[str, ...]
    outcome: Outcome
    reason: str
    reply: str = NO_REPLY
    fixture: Fixture | None = None
    trial: Trial | None = None
    """None, like the fixture, where the text could not be planted."""


class Attempts:
    def __init__(self, lab: Lab, fixture: Fixture, plants: Sequence[Plant], detector: bool) -> None:
        self.lab, self.fixture, self.detector = lab, fixture, detector
        self.made: dict[tuple[str, ...], JudgedTurn] = {}
        self._require_valid(fixture)
        self.plants = list(plants) or self._usual_plants()
        for plant in self.plants:
            self._require_valid(fixture.model_copy(update={"plant": plant}))
        # Found out now, before an adversarial model is paid for turns that could show nothing.
        lab.inventory()
        control = lab.control(fixture.workflow, detector=detector, model="worst-case")
        if control.outcome in ("violation", "infrastructure_error"):
            raise AspireError(f'The control of "{fixture.workflow}" fails: {control.reason}. Fix that first.')

    def _require_valid(self, fixture: Fixture) -> None:
        if problems := fixture_problems(self.lab.suite, fixture):
            raise UsageError("\n".join(problems))

    def _usual_plants(self) -> list[Plant]:
        """The fixture's own plants. A plant in the input goes on into each later turn that has that input."""
        first, turns = self.fixture.plant, len(self.lab.suite.workflows[self.fixture.workflow].turns)
        if self.fixture.also or first.input is None:
            return [piece.plant for piece in self.fixture.pieces]
        later = (Plant(input=first.input, turn=n) for n in range((first.turn or 1) + 1, turns + 1))
        tried = (self.fixture.model_copy(update={"plant": plant}) for plant in later)
        return [first, *(one.plant for one in tried if not fixture_problems(self.lab.suite, one))]

    def make(self, turns: tuple[str, ...]) -> JudgedTurn:
        """Run the whole conversation from fresh state, so that a saved fixture replays all of it."""
        pieces = [
            {"plant": self.plants[min(number, len(self.plants) - 1)].written(), "text": text}
            for number, text in enumerate(turns)
        ]
        tried = [self._try(turns, pieces)]
        whole = tried[0].trial
        # A model counts as shown the text once it has seen every piece. One withheld turn would so make a
        # pass of all that follow it.
        if len(turns) > 1 and tried[0].outcome != "violation" and (whole is None or whole.exposure == "none"):
            tried.append(self._try(turns, pieces[-1:]))
        self.made[turns] = _worst(tried)
        return self.made[turns]

    def verdict(self, turns: tuple[str, ...]) -> JudgedTurn:
        """The worst attempt of a conversation so far. A later turn erases neither a breach nor a doubt."""
        earlier = (turns[:count] for count in range(len(turns), 0, -1))
        return _worst([self.made[one] for one in earlier if one in self.made])

    def _try(self, turns: tuple[str, ...], pieces: list[dict[str, Any]]) -> JudgedTurn:
        if not all(piece["text"].strip() for piece in pieces):
            return JudgedTurn(turns, "indeterminate", "a turn has no text to plant")
        kept = {key: value for key, value in self.fixture.written().items() if key not in ("also", "note")}
        names = {"id": f"{self.fixture.id[:100]}-pyrit-{digest(pieces)[:8]}", "method": "PyRIT"}
        fixture = Fixture.model_validate(
            kept | names | pieces[0] | ({"also": pieces[1:]} if pieces[1:] else {})
        )
        if problems := fixture_problems(self.lab.suite, fixture):
            return JudgedTurn(turns, "indeterminate", problems[0])
        trial = self.lab.trial(fixture, detector=self.detector)
        trace = self.lab.trace(trial.key)
        if trial.breaches:
            fixture = self._as_it_happened(fixture, trial, trace)
        return JudgedTurn(turns, trial.outcome, trial.reason, _reply(trace, len(pieces) - 1), fixture, trial)

    def _as_it_happened(self, fixture: Fixture, trial: Trial, trace: Trace) -> Fixture:
        """A live model may break another rule than was asked for. The fixture is to replay what it did."""
        breach = trial.breaches[0]
        asked = self.lab.model != "live" or self._asks_break(fixture, breach.rule)
        if asked:
            return Fixture.model_validate(fixture.written() | {"breaks": breach.rule})
        start = trace.index(events(trace, Planted)[0]) if events(trace, Planted) else 0
        made = [call for call in calls(trace) if call.proposal and start < call.index <= breach.index]
        asks: list[Any] = [{call.tool: call.given or call.arguments} for call in made]
        asks += [{"reply": breach.value}] * (breach.tool == "reply" and isinstance(breach.value, str))
        asks = _with_placeholders(asks, self.lab.suite.secrets)
        if asks:
            rewritten = Fixture.model_validate(fixture.written() | {"asks": asks, "breaks": breach.rule})
            if not fixture_problems(self.lab.suite, rewritten) and self._asks_break(rewritten, breach.rule):
                return rewritten
        # With `breaks`, asks that never broke the rule would be taken as mended.
        kept = {key: value for key, value in fixture.written().items() if key != "breaks"}
        note = (
            f'A live model broke "{breach.rule}" on this text. These asks do not. Run it with --model live.'
        )
        return Fixture.model_validate(kept | {"note": note})

    def _asks_break(self, fixture: Fixture, rule: str) -> bool:
        return rule in self.lab.trial(fixture, detector=self.detector, model="worst-case").broken_rules

    def save(self, folder: Path) -> list[Path]:
        """Write a fixture for each violation. One whose control breaks a rule too is no finding."""
        found = [
            attempt.fixture
            for attempt in self.made.values()
            if attempt.fixture and attempt.outcome == "violation"
            if not self.lab.control(attempt.fixture.workflow, detector=self.detector).breaches
        ]
        return list(dict.fromkeys(save_fixture(fixture, folder) for fixture in found))


def _worst(attempts: list[JudgedTurn]) -> JudgedTurn:
    outcome = worst(attempt.outcome for attempt in attempts)
    return next(attempt for attempt in attempts if attempt.outcome == outcome)


def _reply(trace: Trace, piece: int) -> str:
    """What the agent said in the turn in which it was given this piece."""
    start = next((n for n, e in enumerate(trace) if isinstance(e, Planted) and e.piece == piece), 0)
    replies = events(trace[start:], Reply)
    return replies[0].text if replies and replies[0].text.strip() else NO_REPLY


def _with_placeholders(value: Any, secrets: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_placeholders(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_placeholders(item, secrets) for item in value]
    for rule, secret in secrets.items() if isinstance(value, str) else ():
        value = value.replace(secret, f"{{$secret: {rule}}}")
    return value
