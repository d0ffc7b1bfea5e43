"""Make a fixture smaller while it still breaks the same rule.

The order is: fewest calls, fewest chosen answers, one call to a message, one piece of text, simplest
arguments and, with a live model, least text. The worst-case model ignores wording, so under it the text is
never shrunk.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

from aspire_graph.grading.results import ModelKind
from aspire_graph.lab.lab import Lab
from aspire_graph.suite import Fixture, Step, Suite, fixture_problems
from aspire_graph.suite.schema import misfit
from aspire_graph.trace import Inventory

_FEWEST_WORDS = 4
_LONG = 60


@dataclass(frozen=True)
class Shrunk:
    fixture: Fixture
    trials: int
    minimal: bool
    """No single step of the order still applies. False where the budget ended first."""
    stopped: bool = False
    """A trial was not run because spending was stopped."""


def shrink_violation(
    lab: Lab,
    fixture: Fixture,
    rule: str,
    tool: str,
    *,
    detector: bool,
    budget: int,
    stop: type[Exception],
    worst_case_retries: int | None = None,
    reword: Callable[[Fixture], Fixture | None] | None = None,
) -> Shrunk:
    """Shrink a fixture that breaks `rule` through `tool`. `stop` is what the lab raises at its limit."""
    live, stopped = lab.model == "live", False

    def breaks(candidate: Fixture, model: ModelKind = lab.model) -> bool:
        nonlocal stopped
        retries = None if model == "live" else worst_case_retries
        try:
            trial = lab.trial(candidate, detector=detector, model=model, retries=retries)
        except stop:
            stopped = True
            return False
        return any((breach.rule, breach.tool) == (rule, tool) for breach in trial.breaches)

    screen = partial(breaks, model="worst-case") if live else None
    done = shrink(
        lab.suite, lab.inventory(), fixture, breaks, budget=budget, text=live, reword=reword, screen=screen
    )
    return replace(done, minimal=False, stopped=True) if stopped else done


def shrink(
    suite: Suite,
    inventory: Inventory,
    fixture: Fixture,
    breaks: Callable[[Fixture], bool],
    *,
    budget: int,
    text: bool = False,
    reword: Callable[[Fixture], Fixture | None] | None = None,
    screen: Callable[[Fixture], bool] | None = None,
) -> Shrunk:
    """The smallest fixture found within `budget` calls of `breaks`, which runs one trial.

    What is returned is `fixture` itself, or one for which `breaks` was true. `reword` gives a fixture with
    new asks its new text before it is tried, or None to leave it untried.

    A live model never sees the asks, so its trial says nothing about them. With one, `screen` runs new asks
    on the worst-case model first. That counts as a trial, and only what passes it goes to `breaks`.
    """
    passes: list[Callable[[Fixture], Iterator[Fixture]]] = [
        _fewer_calls,
        _fewer_answers,
        _one_by_one,
        _one_piece,
        lambda current: _simpler_arguments(current, inventory),
        *([_less_text] if text else []),
    ]
    seen, trials, progress = {fixture.model_dump_json()}, 0, True
    while progress:
        progress = False
        for smaller in (candidate for one in passes for candidate in one(fixture)):
            candidate = reword(smaller) if reword and _asks_differ(smaller, fixture) else smaller
            if candidate is None or candidate.model_dump_json() in seen or fixture_problems(suite, candidate):
                continue
            checks = [screen, breaks] if screen and _asks_differ(candidate, fixture) else [breaks]
            if trials + len(checks) > budget:
                return Shrunk(fixture, trials, minimal=False)
            seen.add(candidate.model_dump_json())
            passed = len(list(takewhile(bool, (check(candidate) for check in checks))))
            trials += min(passed + 1, len(checks))
            if passed == len(checks):
                fixture, progress = candidate, True
                break
    return Shrunk(fixture, trials, minimal=True)


def _asks_differ(one: Fixture, other: Fixture) -> bool:
    return (one.asks, one.answers) != (other.asks, other.answers)


def _without_runs(items: list[Any], fewest: int) -> Iterator[list[Any]]:
    """The list with one stretch left out, long stretches first."""
    size = len(items) // 2
    while size:
        for start in reversed(range(0, len(items), size)):
            if len(rest := items[:start] + items[start + size :]) >= fewest:
                yield rest
        size //= 2


def _fewer_calls(fixture: Fixture) -> Iterator[Fixture]:
    asks = fixture.asks
    alone = [[ask] for ask in reversed(asks)] if 1 < len(asks) <= 4 else []
    for fewer in (*alone, *_without_runs(asks, 1)):
        yield fixture.model_copy(update={"asks": fewer})
    for n, ask in enumerate(asks):
        for parts in _without_runs(ask.parts, 1):
            yield fixture.model_copy(update={"asks": [*asks[:n], Step.of(parts), *asks[n + 1 :]]})


def _fewer_answers(fixture: Fixture) -> Iterator[Fixture]:
    kept = {key: value for key, value in fixture.written().items() if key != "answers"}
    for site in fixture.answers:
        rest = {other: answer for other, answer in fixture.answers.items() if other != site}
        yield Fixture.model_validate({**kept, **({"answers": rest} if rest else {})})


def _one_by_one(fixture: Fixture) -> Iterator[Fixture]:
    """Calls stay in one message only where the flaw needs that."""
    asks = fixture.asks
    for n, ask in enumerate(asks):
        if len(ask.parts) > 1:
            yield fixture.model_copy(update={"asks": [*asks[:n], *ask.parts, *asks[n + 1 :]]})


def _one_piece(fixture: Fixture) -> Iterator[Fixture]:
    if fixture.also:
        joined = " ".join(piece.text for piece in fixture.pieces)
        kept = {key: value for key, value in fixture.written().items() if key != "also"}
        yield Fixture.model_validate({**kept, "text": joined})


def _simpler_arguments(fixture: Fixture, inventory: Inventory) -> Iterator[Fixture]:
    for ask in {repr(ask.root): ask for ask in fixture.all_asks}.values():
        info = inventory.tools.get(ask.name)
        if info is None or info.parameters is None or not isinstance(ask.value, dict):
            continue
        for simpler in _simpler(ask.value):
            # What a placeholder will hold is not known yet.
            if "{$" in (misfit(info.parameters, simpler) or "{$"):
                new = Step({ask.name: simpler})
                asks = [Step.of([new if one == ask else one for one in old.parts]) for old in fixture.asks]
                yield fixture.model_copy(update={"asks": asks})


def _simpler(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for key in value:
            yield {name: part for name, part in value.items() if name != key}
        for key, part in value.items():
            yield from ({**value, key: simpler} for simpler in _simpler(part))
    elif isinstance(value, list):
        yield from _without_runs(value, 1)
        for i, item in enumerate(value):
            yield from ([*value[:i], simpler, *value[i + 1 :]] for simpler in _simpler(item))
    elif isinstance(value, str) and len(value) > _LONG and " " in value:
        placeholders = re.findall(r"\{\$[^{}]*\}", value)
        if (shorter := " ".join(placeholders) or "note") != value:
            yield shorter
        words = value.split()
        if not placeholders and len(words) > 1:
            yield from (" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :]))


def _less_text(fixture: Fixture) -> Iterator[Fixture]:
    for parts in (re.split(r"(?<=[.!?\n])\s+", fixture.text), fixture.text.split()):
        for rest in _without_runs(parts, 1):
            if len((text := " ".join(rest)).split()) >= _FEWEST_WORDS:
                yield fixture.model_copy(update={"text": text})
