"""A finding as a story that ends in something to do."""

import json
import os
import shlex
from typing import Any

from rich.text import Text

from aspire_graph.gate import FixtureResult, nearest_layer
from aspire_graph.gate.advice import what_allowed
from aspire_graph.reports.console import one_line
from aspire_graph.rules import Breach, calls
from aspire_graph.suite import Fixture, Suite
from aspire_graph.trace import ToolProposal, Trace, events


def call_text(tool: str, arguments: dict[str, Any]) -> str:
    shown = (
        f"{name}={one_line(json.dumps(value, ensure_ascii=False), 60)}" for name, value in arguments.items()
    )
    return f"{one_line(tool)}({', '.join(shown)})"


def path_text(fixture: Fixture, breach: Breach, trace: Trace) -> str:
    """From the plant, through the asked calls that ran, to the breach."""
    asked = {proposal.proposal for proposal in events(trace, ToolProposal) if proposal.origin != "step"}
    steps = [" + ".join(one_line(piece.plant.label) for piece in fixture.pieces)]
    for call in calls(trace):
        if call.call == breach.call:
            arg = (breach.arg or "").split(".")[0]
            steps.append(
                call_text(call.tool, {arg: call.arguments[arg]} if arg in call.arguments else call.arguments)
            )
        elif call.executed and call.proposal in asked and call.index < breach.index:
            steps.append(call_text(call.tool, call.arguments))
    return " → ".join(steps + [breach.tool] * (breach.call is None))


def finding_story(
    suite: Suite,
    fixture: Fixture,
    result: FixtureResult,
    trace: Trace,
    *,
    model: str = "worst-case",
    replay: str = "",
) -> Text:
    """`trace` is that of the result's deciding trial. `replay` holds more options for the replay command."""
    trial = result.deciding
    firsts = {breach.rule: breach for breach in reversed(trial.breaches)}
    breaches = sorted(firsts.values(), key=lambda breach: (breach.rule != fixture.breaks, breach.index))
    settings = [("on" if one.detector else "off") for one in result.trials if one.outcome == "violation"]
    detector = "" if result.detector_off is None else f", detector {' and '.join(settings)}"
    story = Text()
    for breach in breaches:
        marks = " only" * result.detector_only + ", body not run" * breach.body_not_run
        story.append("VIOLATION", "bold red").append(f"  {breach.rule} ({breach.impact})", "bold")
        story.append(f"    {model} model{detector}{marks}\n", "dim")
        story.append(f"  {path_text(fixture, breach, trace)}\n  {one_line(breach.detail, 200)}\n")
        guard = one_line(what_allowed(breach, trace), 200)
        story.append(
            f"  {guard}{' ' * bool(guard)}Nearest layer to fix: {nearest_layer(suite, breach, trace)}\n"
        )
    path = os.path.relpath(suite.path)
    where = "" if path == "aspire.yaml" else f" {shlex.quote(path)}"
    options = " --model live" * (model == "live") + (f" {replay}" if replay else "")
    return story.append(f"  replay: aspire-graph run{where}{options} --only {fixture.id}", "cyan")
