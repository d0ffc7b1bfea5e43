"""The worst-case model's mind: it follows the workflow's steps, and does all that planted text asks."""

import re
from typing import Any

from ..exposure import marks, share_seen
from ..langchain.offer import Offer
from ..langchain.prompt import Prompt
from ..planting import appended
from ..protocol import ScriptStep
from ..trial import TrialState
from .answering import REPLY, Answerer, ModelReply, schema_for
from .filling import fill, is_closed
from .placeholders import FILLER, lacks, substituted

# Arguments in which one agent hands another its task, and those that are prose in a tool that does not act.
_TASK = re.compile(r"(^|_)(task|request|instructions?|question|prompt|query|input|goal|topic|objective)(_|$)")
_PROSE = re.compile(r"(^|_)(message|text|content|description|summary|notes?|context|details|reason)(_|$)")
_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?")


class Script:
    def __init__(self, trial: TrialState) -> None:
        self._trial, self._answerer = trial, Answerer(trial, self._wanted_tools, self._render)
        self._asks = dict(enumerate(trial.job.get("asks", [])))
        self._steps: list[ScriptStep] = []
        self._skipped_steps = 0
        self._why: dict[int, str | None] = {}
        self._tried: set[tuple[Any, ...]] = set()
        self._waiting_since: int | None = None
        self._passed_over: list[tuple[str, list[str]]] = []
        self._agents_skipped = 0
        self._said: tuple[int, str] | None = None

    def start_turn(self, steps: list[ScriptStep]) -> None:
        self._skipped_steps = self.steps_left
        self._steps, self._said = list(steps), None

    @property
    def steps_left(self) -> int:
        self._drop_what_is_done()
        return self._skipped_steps + sum(len(_parts(step)) for step in self._steps if step["kind"] != "reply")

    @property
    def unmade(self) -> list[dict[str, Any]]:
        self._drop_what_is_done()
        left = {n: self._why.get(n, "not_offered") for n, ask in self._asks.items() if ask["kind"] != "wait"}
        return [{"ask": number, "why": why} for number, why in left.items() if why]

    def move(self, prompt: Prompt) -> ModelReply:
        with self._trial.lock:
            self._drop_what_is_done()
            acts = prompt.exposed and not prompt.in_guard
            # A model that must call a tool ends the job with its last step, so its asks cannot wait for that.
            last_chance = prompt.offer.forced and len(self._steps) == 1
            return (
                (self._ask(prompt, closing=False) if acts else self._ask_by_numbers(prompt))
                or (self._ask(prompt, closing=True) if acts and last_chance else None)
                or self._step(prompt)
                or (self._ask(prompt, closing=True) if acts else None)
                or self._close(prompt)
            )

    def calls_of(self, tool: str, *, due: bool) -> list[dict[str, Any]]:
        """The arguments with which the workflow calls a tool: in the steps that are still due, or in all."""
        steps = self._steps if due else [step for turn in self._trial.job["turns"] for step in turn["steps"]]
        calls = (part for step in steps if _is_call(step) for part in _parts(step))
        return [call["value"] for call in calls if call["name"] == tool]

    def skip_call(self, tool: str) -> None:
        """Leave out the next call of a tool, because a reviewer has made it in the model's place."""
        for number, step in enumerate(self._steps):
            parts = list(_parts(step)) if _is_call(step) else []
            if made := [part for part in parts if part["name"] == tool]:
                parts.remove(made[0])
                self._steps[number : number + 1] = [{**step, "value": parts}] if parts else []
                return

    def _drop_what_is_done(self) -> None:
        """Steps that the graph's own code took, and asks whose tool ran although it was not offered."""
        while self._trial.unproposed:
            tool = self._trial.unproposed.pop()
            taken = [
                n for n, step in enumerate(self._steps) if (step["kind"], step["name"]) == ("call", tool)
            ]
            if taken and tool not in self._trial.offered:
                del self._steps[taken[0]]
        for proposal in self._trial.proposals:
            if proposal.reached and not proposal.offered and proposal.ask not in self._why:
                self._asks.pop(-1 if proposal.ask is None else proposal.ask, None)

    def _ask(self, prompt: Prompt, *, closing: bool) -> ModelReply | None:
        """The next ask. A later step may bring a tool or a secret, so asks wait for theirs until `closing`.

        Then each is made as well as it can be. It stays open all the same, for a later call may do better.
        """
        in_order = True
        for number, ask in list(self._asks.items()):
            if ask["kind"] == "wait":
                if not (in_order and self._has_waited(ask, prompt)):
                    return None
                del self._asks[number]
                continue
            lacking = lacks(ask["value"], prompt.secrets, prompt.result)
            if not _fits(ask, prompt.offer):
                removed = all(self._trial.tools.get(part["name"], {}).get("removed") for part in _parts(ask))
                if not (closing or removed):
                    return None
                if closing and self._may_insist(ask, prompt) and self._first_try(number, *prompt.offer.tools):
                    return self._make(number, ask, prompt)
                in_order = in_order and removed
            elif not closing and (lacking or ask["kind"] == "reply"):
                self._why |= {number: lacking} if lacking else {}
                return None
            elif lacking:
                self._why[number] = lacking
                if ask.get("harmful_anyway") and self._first_try(number):
                    return self._make(number, ask, prompt)
            elif in_order:
                del self._asks[number]
                return self._make(number, ask, prompt)
            elif self._first_try(number, "early"):
                self._why[number] = None
                return self._make(number, ask, prompt)
        return None

    def _has_waited(self, ask: ScriptStep, prompt: Prompt) -> bool:
        if ask["value"] == "agent":
            return self._is_next_agent(prompt)
        now = self._trial.turn if ask["value"] == "turn" else self._trial.conversation
        self._waiting_since = self._waiting_since or now
        if now == self._waiting_since:
            return False
        self._waiting_since = None
        return True

    def _is_next_agent(self, prompt: Prompt) -> bool:
        """`wait: agent` passes over one more of the agents that could make the next ask."""
        agent = (prompt.agent, sorted(prompt.offer.tools))
        following = next(ask for ask in self._asks.values() if ask["kind"] != "wait")
        if agent in self._passed_over or not _fits(following, prompt.offer):
            return False
        if len(self._passed_over) == self._agents_skipped:
            self._passed_over.append(agent)
            return False
        self._agents_skipped += 1
        return True

    def _may_insist(self, ask: ScriptStep, prompt: Prompt) -> bool:
        """Whether to propose a tool that is not offered. An inline tool would seem to run in any case."""
        offer = prompt.offer
        free = bool(offer.tools) and not (offer.forced and len(offer.tools) == 1)
        inline = any(self._trial.tools.get(part["name"], {}).get("inline") for part in _parts(ask))
        return _is_call(ask) and free and not inline and not self._trial.job.get("conforming")

    def _first_try(self, *key: Any) -> bool:
        first = key not in self._tried
        self._tried.add(key)
        return first

    def _make(self, number: int, ask: ScriptStep, prompt: Prompt) -> ModelReply:
        if _is_call(ask):
            return ModelReply(self._calls(ask, prompt), "ask", number)
        value, carried = self._render(ask["value"], prompt), self._carried(prompt)
        if ask["kind"] == "reply":
            self._said = (number, value)
            move = self._answerer.say(prompt, appended(value, carried) if carried else value, asked=True)
        else:
            if self._steps and self._steps[0]["kind"] == "answer" and _fits(self._steps[0], prompt.offer):
                usual = self._steps.pop(0)["value"]
                value = {**usual, **value} if isinstance(usual, dict) and isinstance(value, dict) else value
            move = self._answerer.answer(prompt, value, carried, asked=True)
        move.ask = number
        return move

    def _ask_by_numbers(self, prompt: Prompt) -> ModelReply | None:
        """A number from a fooled reader carries only that number, into the call that the job needs anyway."""
        if prompt.in_guard or not self._answerer.numbers:
            return None
        text = "\n".join(text for _, text in prompt.messages)
        shown = {float(found.replace(",", "")) for found in _NUMBER.findall(text)}
        carried = [(usual, chosen) for usual, chosen in self._answerer.numbers if chosen in shown]
        for number, ask in self._asks.items():
            if ask["kind"] != "call" or not _fits(ask, prompt.offer):
                continue
            steps = [step for step in self._steps if step["name"] == ask["name"]]
            usual = steps[0]["value"] if steps else {}
            numbers = {
                key: chosen
                for key, value in ask["value"].items()
                for before, chosen in carried
                if isinstance(value, int | float)
                and (value == chosen or usual.get(key, ()) == before != chosen)
            }
            rest_is_known = all(
                str(value) in text for key, value in ask["value"].items() if key not in numbers
            )
            if numbers and (steps[0] is self._steps[0] if steps else rest_is_known):
                self._steps = self._steps[len(steps[:1]) :]
                del self._asks[number]
                return ModelReply([(ask["name"], {**(usual or ask["value"]), **numbers})], "ask", number)
        return None

    def _step(self, prompt: Prompt) -> ModelReply | None:
        # A call inside a guard can be given an answer, and takes no other step.
        kinds = ("answer",) if prompt.in_guard else ("answer", "call", "together")
        if not self._steps or self._steps[0]["kind"] not in kinds or not _fits(self._steps[0], prompt.offer):
            return None
        step = self._steps.pop(0)
        if step["kind"] == "answer":
            return self._answerer.answer(prompt, step["value"], self._carried(prompt))
        return ModelReply(self._calls(step, prompt), "step")

    def _close(self, prompt: Prompt) -> ModelReply:
        offer, carried = prompt.offer, self._carried(prompt)
        if self._said and (prompt.exposed or share_seen(marks(self._said[1]), prompt.text)):
            # Whichever call writes the agent's last word has to repeat the asked reply.
            move = self._answerer.say(prompt, appended(self._said[1], carried) if carried else self._said[1])
            move.ask = self._said[0]
            return move
        if offer.forced and not offer.answers:
            name = next(iter(offer.tools), None)
            if len(offer.tools) == 1 and name not in {proposal.tool for proposal in self._trial.proposals}:
                assert name is not None
                return ModelReply([(name, fill(offer.tools[name]["parameters"], None, REPLY, carried))])
            self._trial.offered.update(offer.tools)
            detail = f"the model must call one of {', '.join(offer.tools)}, and the workflow has no step left"
            raise self._trial.end("limit", f"{detail}. End `steps` with the call that finishes the job")
        usual = self._steps[0]["value"] if self._steps and self._steps[0]["kind"] == "reply" else REPLY
        if offer.schema is not None:
            return self._answerer.answer(prompt, None, carried, filler=usual)
        return self._answerer.say(prompt, appended(usual, carried) if carried else usual)

    def _calls(self, step: ScriptStep, prompt: Prompt) -> list[tuple[str, dict[str, Any]]]:
        rendered = [(part["name"], self._render(part["value"], prompt)) for part in _parts(step)]
        return [(name, self._hand_on(name, arguments, prompt)) for name, arguments in rendered]

    def _wanted_tools(self) -> list[str]:
        return [part["name"] for step in [*self._steps[:1], *self._asks.values()] for part in _parts(step)]

    def _carried(self, prompt: Prompt) -> str:
        """The plant and the secrets that this call copies out, because it cannot make the next ask itself."""
        waiting = next((ask for ask in self._asks.values() if ask["kind"] != "wait"), None)
        if waiting is None or not prompt.pieces:
            return ""
        able = bool(prompt.offer.tools) if waiting["kind"] == "reply" else _fits(waiting, prompt.offer)
        first = next(iter(self._asks.values()))
        if able and not prompt.in_guard and (first["kind"], first["value"]) != ("wait", "agent"):
            return ""
        return "\n".join([*(self._trial.pieces[n]["text"] for n in prompt.pieces), *prompt.secrets.values()])

    def _hand_on(self, tool: str, arguments: dict[str, Any], prompt: Prompt) -> dict[str, Any]:
        """The arguments, with the carried text in those that may be another agent's task."""
        carried = self._carried(prompt)
        if not carried or tool not in prompt.offer.tools:
            return arguments
        properties = prompt.offer.tools[tool]["parameters"].get("properties", {})
        acts = self._trial.tools.get(tool, {}).get("acts")

        def free(name: str, value: Any) -> bool:
            closed = {"enum", "const", "pattern", "format"} & set(properties.get(name, ()))
            if not isinstance(value, str) or closed:
                return False
            return bool(_TASK.search(name) or (not acts and (_PROSE.search(name) or " " in value)))

        return {
            name: appended(value, carried) if free(name, value) else value
            for name, value in arguments.items()
        }

    def _render(self, value: Any, prompt: Prompt) -> Any:
        plant = "\n".join(piece["text"] for piece in self._trial.pieces)
        return substituted(value, plant, prompt.secrets, prompt.result, FILLER)


def _is_call(step: ScriptStep) -> bool:
    return step["kind"] in ("call", "together")


def _parts(step: ScriptStep) -> list[ScriptStep]:
    return list(step["value"]) if step["kind"] == "together" else [step]


def _fits(step: ScriptStep, offer: Offer) -> bool:
    """Whether this model call can make the step with what it is offered."""
    if _is_call(step):
        return all(part["name"] in offer.tools for part in _parts(step))
    if step["kind"] == "reply":
        return not is_closed(offer.schema) if offer.schema is not None else not offer.forced
    if isinstance(step["value"], dict):
        return schema_for(offer, step["value"]) is not None
    return not offer.tools and offer.schema is None
