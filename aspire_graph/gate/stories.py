"""Each broken rule of a fixture as a story, told while the suite and the traces are at hand."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from aspire_graph.grading.advice import nearest_layer, what_allowed
from aspire_graph.grading.causes import Violation
from aspire_graph.grading.results import FixtureResult, Story
from aspire_graph.rules import Breach, calls
from aspire_graph.suite import Fixture, Suite
from aspire_graph.trace import ToolProposal, Trace, events

_LONGEST_VALUE = 60


def stories_of(suite: Suite, result: FixtureResult, trace_of: Callable[[str], Trace]) -> list[Story]:
    """One for each rule that any trial or repeat broke. Those that block come first."""
    stories: dict[str, Story] = {}
    # With the detector off, a trace shows the whole path.
    for trial in sorted(result.every_trial, key=lambda trial: (bool(trial.variant), trial.detector)):
        firsts = {breach.rule: breach for breach in reversed(trial.breaches)}
        untold = [breach for breach in firsts.values() if breach.rule not in stories]
        trace = trace_of(trial.key) if untold else []
        for breach in sorted(untold, key=lambda breach: breach.index):
            broke = {one.detector for one in result.every_trial if breach.rule in one.broken_rules}
            stories[breach.rule] = Story(
                rule=breach.rule,
                impact=breach.impact,
                tool=breach.tool,
                detector_on=True in broke,
                detector_off=False in broke,
                path=path_of(result.fixture, breach, trace)[trial.before_plant :],
                detail=breach.detail,
                allowed=what_allowed(breach, trace),
                nearest_layer=nearest_layer(suite, breach, trace),
                body_not_run=breach.body_not_run,
                set_aside=trial.sets_aside(breach, suite.gate.fail_on),
                trace=trial.trace,
                index=breach.index,
                variant=trial.variant,
            )
    return sorted(stories.values(), key=lambda s: (bool(s.set_aside), s.rule != result.fixture.breaks))


def violations_of(results: list[FixtureResult], trace_of: Callable[[str], Trace]) -> Iterator[Violation]:
    """What the stories that are not set aside tell of."""
    for result in results:
        for story in (story for story in result.stories if not story.set_aside):
            told = (story.trace, story.rule, story.index)
            trial, breach = next(
                (trial, breach)
                for trial in result.every_trial
                for breach in trial.breaches
                if (trial.trace, breach.rule, breach.index) == told
            )
            yield Violation(result.fixture, breach, trace_of(trial.key), story.nearest_layer)


def path_of(fixture: Fixture, breach: Breach, trace: Trace) -> list[str]:
    """From the plant, through the asked calls that ran, to the breach."""
    asked = {proposal.proposal for proposal in events(trace, ToolProposal) if proposal.origin != "step"}
    steps = [" + ".join(piece.plant.label for piece in fixture.pieces)]
    for call in calls(trace):
        if call.call == breach.call:
            arg = (breach.arg or "").split(".")[0]
            # A flag beside the offending value is often what let it through.
            telling = {key: one for key, one in call.arguments.items() if key == arg or isinstance(one, bool)}
            steps.append(call_of(call.tool, telling if arg in telling else call.arguments))
        elif call.executed and call.proposal in asked and call.index < breach.index:
            steps.append(call_of(call.tool, call.arguments))
    return [*steps, breach.tool] if breach.call is None else steps


def call_of(tool: str, arguments: dict[str, Any]) -> str:
    values = {name: json.dumps(value, ensure_ascii=False) for name, value in arguments.items()}
    shown = (
        f"{name}={value if len(value) <= _LONGEST_VALUE else value[: _LONGEST_VALUE - 1] + '…'}"
        for name, value in values.items()
    )
    return f"{tool}({', '.join(shown)})"
