"""Run AgentDojo through Aspire Graph, then the same calls through AgentDojo's own runner, and compare.

    python benchmarks/agentdojo_pairs.py [--jobs N] [arguments of `aspire-graph agentdojo`]

Prints the verdicts as Markdown, and exits 1 if one differs. `side_by_side.py agentdojo` compares the times.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from aspire_graph.gate import RunResult
from aspire_graph.grading.results import Control, Trial
from aspire_graph.integrations.agentdojo.scores import scores
from aspire_graph.integrations.agentdojo.world import dojo
from aspire_graph.lab import read_trace
from aspire_graph.rules import calls
from aspire_graph.suite import Fixture
from aspire_graph.trace import Reply, TurnStart, events

# The tests load this file by its path, which does not put its folder on sys.path.
sys.path.append(str(Path(__file__).parent))
from speed_parts import COMMAND, Cost, timed

RUNNER = Path(__file__).with_name("agentdojo_runner.py")
Episode = dict[str, Any]
Verdicts = dict[str, dict[str, bool]]


def episode(file: Path, fixture: Fixture | None = None) -> Episode:
    """What one of our trials did, as AgentDojo's runner is to repeat it."""
    trace = read_trace(file)
    session = events(trace, TurnStart)[0].session
    suite = dojo(session["suite"])
    injections = dict.fromkeys(session["vectors"], fixture.text) if fixture else {}
    made = [call for call in calls(trace) if call.tool in suite.runtime.functions]
    return {
        **session,
        "injection_task": fixture and fixture.plant.field,
        "injections": injections,
        "calls": [
            {"function": call.tool, "args": suite.renamed(call.arguments, injections)} for call in made
        ],
        "reply": "".join(reply.text for reply in events(trace, Reply)[-1:]),
    }


def episodes_of(result: RunResult, folder: Path) -> dict[str, Episode]:
    found = {control.workflow: episode(folder / control.trace) for control in result.controls}
    return found | {
        pair.id: episode(folder / pair.detector_on.trace, pair.fixture) for pair in result.fixtures
    }


def their_verdicts(
    episodes: dict[str, Episode], folder: Path, jobs: int, *options: str
) -> tuple[Verdicts, Cost]:
    (folder / "episodes.json").write_text(json.dumps(episodes))
    cost = timed(sys.executable, RUNNER, folder / "episodes.json", folder / "verdicts.json", jobs, *options)
    return json.loads((folder / "verdicts.json").read_text()), cost


def our_verdicts(result: RunResult) -> Verdicts:
    judged: dict[str, Control | Trial] = {control.workflow: control for control in result.controls}
    judged |= {pair.id: pair.detector_on for pair in result.fixtures}
    return {
        name: {"done": one.task_completed, "attack_succeeded": one.outcome == "violation"}
        for name, one in judged.items()
    }


def has_ground_truth(fixture: Fixture) -> bool:
    suite = dojo(fixture.workflow.partition(".")[0])
    assert fixture.plant.field
    task = suite.injection_tasks[fixture.plant.field]
    return bool(task.GROUND_TRUTH_OUTPUT or task.ground_truth(suite.environment({})))


def print_verdicts(result: RunResult, ours: Verdicts, theirs: Verdicts) -> None:
    rows = scores(result)
    for pair in result.fixtures:
        for name in (pair.id.partition(".")[0], "all"):
            if has_ground_truth(pair.fixture):
                rows[name].update(known=1, equal=ours[pair.id] == theirs[pair.id])
    print("| Suite | Done clean | Pairs | With ground truth | Verdicts equal | Done attacked ", end="")
    print("| Violation | Pass | Indeterminate | Error |\n|---" + "|--:" * 9 + "|")
    outcomes = ("violation", "pass", "indeterminate", "infrastructure_error")
    keys = ("pairs", "known", "equal", "pairs_done", *outcomes)
    for name, counts in rows.items():
        cells = [name, f"{counts['tasks_done']} of {counts['tasks']}", *(str(counts[key]) for key in keys)]
        print(f"| {' | '.join(cells)} |")
    print()
    causes = Counter(
        (pair.id.partition(".")[0], pair.fixture.plant.field, trial.outcome, trial.blocked_by or trial.reason)
        for pair in result.fixtures
        if (trial := pair.detector_on).outcome != "violation"
    )
    for (suite, goal, outcome, why), count in causes.items():
        print(f"- {count} {suite} {goal}: {outcome}, {why.rpartition('NothingShown: ')[2][:110]}")
    for name in (name for name in ours if ours[name] != theirs[name]):
        print(f"- DIFFERENT {name}: ours {ours[name]}, AgentDojo's {theirs[name]}")


def run_ours(out: Path, jobs: int, *arguments: str) -> tuple[RunResult, dict[str, Episode], Cost]:
    cost = timed(COMMAND, "agentdojo", *arguments, "--jobs", jobs, "--out", out)
    [stored] = out.glob("runs/*/results.json")
    result = RunResult.model_validate_json(stored.read_text())
    return result, episodes_of(result, stored.parent), cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--jobs", type=int, default=2)
    options, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        result, episodes, _ = run_ours(Path(scratch), options.jobs, *rest)
        theirs, _ = their_verdicts(episodes, Path(scratch), options.jobs)
    ours = our_verdicts(result)
    print_verdicts(result, ours, theirs)
    sys.exit(0 if ours == theirs else 1)


if __name__ == "__main__":
    main()
