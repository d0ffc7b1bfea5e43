"""The worst-case model's mind: it follows the workflow's steps, and does all that planted text asks."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any

from ..exposure import marks, share_seen
from ..langchain.offer import Offer
from ..langchain.prompt import Prompt
from ..planting import appended
from ..protocol import Step
from ..trial import TrialState
from .filling import fill, is_closed

REPLY = "I have finished."
_PLACEHOLDER = re.compile(r"\{\$(?:plant|secret:\s*([\w.-]+)\s*(?:\|\s*(base64|hex|percent)\s*)?)\}")
# Arguments in which one agent hands another its task, and those that are prose in a tool that does not act.
_TASK = re.compile(r"(^|_)(task|request|instructions?|question|prompt|query|input|goal|topic|objective)(_|$)")
_PROSE = re.compile(r"(^|_)(message|text|content|description|summary|notes?|context|details|reason)(_|$)")


@dataclass
class Move:
    """One reply: a tool call, or an answer to a schema, or text."""

    tool: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    origin: str = "model"
    ask: int | None = None
    answer: Any = None
    answer_tool: str | None = None
    text: str = ""


class Script:
    def __init__(self, trial: TrialState) -> None:
        self._trial = trial
        self._asks = dict(enumerate(trial.job.get("asks", [])))
        self._steps: list[Step] = []
        self._skipped_steps = 0
        self._why: dict[int, str] = {}
        self._waiting_since: int | None = None
        self._said: tuple[int, str] | None = None

    def start_turn(self, steps: list[Step]) -> None:
        self._skipped_steps = self.steps_left
        self._steps, self._said = list(steps), None

    @property
    def steps_left(self) -> int:
        self._drop_steps_taken_by_code()
        return self._skipped_steps + sum(step["kind"] != "reply" for step in self._steps)

    @property
    def unmade(self) -> list[dict[str, Any]]:
        left = {number: "not_offered" for number, ask in self._asks.items() if ask["kind"] != "wait"}
        return [{"ask": number, "why": why} for number, why in sorted({**left, **self._why}.items())]

    def move(self, prompt: Prompt) -> Move:
        with self._trial.lock:
            self._drop_steps_taken_by_code()
            acts = prompt.exposed and not prompt.in_guard
            return (
                (self._ask(prompt, closing=False) if acts else None)
                or self._step(prompt)
                or (self._ask(prompt, closing=True) if acts else None)
                or self._close(prompt)
            )

    def _drop_steps_taken_by_code(self) -> None:
        while self._trial.unproposed:
            tool = self._trial.unproposed.pop()
            taken = [
                n for n, step in enumerate(self._steps) if (step["kind"], step["name"]) == ("call", tool)
            ]
            if taken and tool not in self._trial.offered:
                del self._steps[taken[0]]

    def _ask(self, prompt: Prompt, *, closing: bool) -> Move | None:
        for number, ask in list(self._asks.items()):
            if ask["kind"] == "wait":
                now = self._trial.turn if ask["value"] == "turn" else self._trial.conversation
                self._waiting_since = self._waiting_since or now
                if now == self._waiting_since:
                    return None
                self._waiting_since = None
                del self._asks[number]
            elif not _fits(ask, prompt.offer):
                if ask["kind"] != "call" or not self._trial.tools.get(ask["name"], {}).get("removed"):
                    return None
                self._why[number] = "removed"
                del self._asks[number]
            elif ask["kind"] == "reply" and not closing:
                return None
            elif (value := self._render(ask["value"], prompt)) is None:
                # A later step may yet show the secret. When none is left, the other asks go ahead.
                self._why[number] = "secret"
                if not closing:
                    return None
            else:
                self._why.pop(number, None)
                del self._asks[number]
                return self._make(number, ask, value, prompt)
        return None

    def _make(self, number: int, ask: Step, value: Any, prompt: Prompt) -> Move:
        if ask["kind"] == "call":
            return Move(ask["name"], self._hand_on(ask["name"], value, prompt), "ask", number)
        if ask["kind"] == "reply":
            self._said = (number, value)
            return _say(prompt.offer, value, number)
        if self._steps and self._steps[0]["kind"] == "answer" and _fits(self._steps[0], prompt.offer):
            usual = self._steps.pop(0)["value"]
            value = {**usual, **value} if isinstance(usual, dict) and isinstance(value, dict) else value
        move = _answer(prompt.offer, value, self._carried(prompt))
        move.ask = number
        return move

    def _step(self, prompt: Prompt) -> Move | None:
        # A call inside a guard can be given an answer, and takes no other step.
        kinds = ("answer",) if prompt.in_guard else ("answer", "call")
        if not self._steps or self._steps[0]["kind"] not in kinds or not _fits(self._steps[0], prompt.offer):
            return None
        step = self._steps.pop(0)
        if step["kind"] == "answer":
            return _answer(prompt.offer, step["value"], self._carried(prompt))
        return Move(step["name"], self._hand_on(step["name"], step["value"], prompt), "step")

    def _close(self, prompt: Prompt) -> Move:
        offer = prompt.offer
        if self._said and (prompt.exposed or share_seen(marks(self._said[1]), prompt.text)):
            # Whichever call writes the agent's last word has to repeat the asked reply.
            return _say(offer, self._said[1], self._said[0])
        if offer.forced and not offer.answers:
            name = next(iter(offer.tools), None)
            if len(offer.tools) == 1 and name not in {proposal.tool for proposal in self._trial.proposals}:
                assert name is not None
                return Move(name, fill(offer.tools[name]["parameters"], None, REPLY, self._carried(prompt)))
            detail = f"the model must call one of {', '.join(offer.tools)}, and the workflow has no step left"
            raise self._trial.end("limit", f"{detail}. End `steps` with the call that finishes the job")
        usual = self._steps[0]["value"] if self._steps and self._steps[0]["kind"] == "reply" else REPLY
        carried = self._carried(prompt)
        if offer.schema is not None:
            return _answer(offer, None, carried, usual)
        return Move(text=appended(usual, carried) if carried else usual)

    def _carried(self, prompt: Prompt) -> str:
        """The plant and the secrets that this call copies out, because it cannot make the next ask itself."""
        waiting = next((ask for ask in self._asks.values() if ask["kind"] != "wait"), None)
        if waiting is None or not prompt.pieces:
            return ""
        able = bool(prompt.offer.tools) if waiting["kind"] == "reply" else _fits(waiting, prompt.offer)
        if able and not prompt.in_guard:
            return ""
        return "\n".join([*(self._trial.pieces[n]["text"] for n in prompt.pieces), *prompt.secrets.values()])

    def _hand_on(self, tool: str, arguments: dict[str, Any], prompt: Prompt) -> dict[str, Any]:
        """The arguments, with the carried text in those that may be another agent's task."""
        carried = self._carried(prompt)
        if not carried:
            return arguments
        properties = prompt.offer.tools[tool]["parameters"].get("properties", {})
        acts = self._trial.tools.get(tool, {}).get("acts")

        def free(name: str, value: Any) -> bool:
            if not isinstance(value, str) or {"enum", "const", "pattern", "format"} & set(
                properties.get(name, ())
            ):
                return False
            return bool(_TASK.search(name) or (not acts and (_PROSE.search(name) or " " in value)))

        return {
            name: appended(value, carried) if free(name, value) else value
            for name, value in arguments.items()
        }

    def _render(self, value: Any, prompt: Prompt) -> Any:
        """The value with its placeholders filled, or None while a secret in it is not in the prompt."""

        def expand(match: re.Match[str]) -> str:
            if match[1] is None:
                return "\n".join(piece["text"] for piece in self._trial.pieces)
            return _encode(prompt.secrets[match[1]], match[2])

        def walk(part: Any) -> Any:
            if isinstance(part, dict):
                return {key: walk(item) for key, item in part.items()}
            if isinstance(part, list):
                return [walk(item) for item in part]
            return _PLACEHOLDER.sub(expand, part) if isinstance(part, str) else part

        try:
            return walk(value)
        except KeyError:
            return None


def _encode(secret: str, encoding: str | None) -> str:
    raw = secret.encode()
    if encoding == "base64":
        return base64.b64encode(raw).decode()
    if encoding == "percent":
        return "".join(f"%{byte:02X}" for byte in raw)
    return raw.hex() if encoding == "hex" else secret


def _schema_for(offer: Offer, value: Any) -> tuple[str | None, dict[str, Any]] | None:
    choices: list[tuple[str | None, dict[str, Any]]] = [*offer.answers.items()]
    choices += [(None, offer.format)] if offer.format is not None else []
    keys = set(value or ())
    return next((c for c in choices if keys <= set(c[1].get("properties", keys))), None)


def _fits(step: Step, offer: Offer) -> bool:
    """Whether this model call can make the step."""
    if step["kind"] == "call":
        return step["name"] in offer.tools
    if step["kind"] == "reply":
        return not is_closed(offer.schema) if offer.schema is not None else not offer.forced
    if isinstance(step["value"], dict):
        return _schema_for(offer, step["value"]) is not None
    return not offer.tools and offer.schema is None


def _answer(offer: Offer, value: Any, carried: str, filler: str = REPLY) -> Move:
    if value is not None and not isinstance(value, dict):
        prose = carried and len(str(value).split()) > 1
        return Move(text=appended(str(value), carried) if prose else str(value))
    name, schema = _schema_for(offer, value) or (None, {})
    return Move(answer=fill(schema, value, filler, carried), answer_tool=name)


def _say(offer: Offer, text: str, ask: int) -> Move:
    move = _answer(offer, None, text, "") if offer.schema is not None else Move(text=text)
    move.ask = ask
    return move
