"""Speed beside an earlier release, a tenth of the budget, a search with no cheap tries, and AgentDojo.

    python benchmarks/side_by_side.py sequences gate --release VENV
    python benchmarks/side_by_side.py budget [--budget TRIALS]
    python benchmarks/side_by_side.py cheap [--case FOLDER ...]
    python benchmarks/side_by_side.py agentdojo [--cached]

VENV is a virtualenv in which the release is installed. Each side is a whole command, imports included, with
empty memory. Both releases get this repository's example. Wall times need an otherwise idle machine.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speed_parts import (
    COMMAND,
    Cost,
    copy_example,
    growth_measures,
    growth_table,
    hardware,
    table,
    timed,
    verdict,
)

LEAST_SEQUENCES, MOST_GATE = 5, 3
NOTING = Path(__file__).with_name("side_by_side_command.py")


@dataclass
class Searched:
    cost: Cost
    out: Path
    result: dict[str, Any]
    sequences: int
    """The distinct lists of tools and arguments that the worst-case model really proposed for an attack."""

    @property
    def rate(self) -> float:
        return self.sequences / self.cost.cpu


def asked_calls(out: Path, cheap: Path) -> Iterator[list[Any]]:
    yield from map(json.loads, cheap.read_text().splitlines())
    for file in out.glob("runs/*/traces/*.jsonl"):
        events = map(json.loads, file.read_text().splitlines())
        asked = (one for one in events if one["event"] == "tool_proposal" and one.get("origin") == "ask")
        yield [[one["tool"], one["arguments"]] for one in asked]


def search(scratch: Path, python: Path, suite: str | Path, *options: object) -> Searched:
    """`suite` is the name of one of the example's, or the path of another."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    out, result, cheap = folder / "out", folder / "result.json", folder / "cheap.jsonl"
    if isinstance(suite, Path):
        file = (
            shutil.copytree(suite.parent, folder / "case", ignore=shutil.ignore_patterns("witness*"))
            / suite.name
        )
    else:
        file = copy_example(folder / "example").with_name(suite)
    cost = timed(python, NOTING, cheap, "search", file, "--out", out, "--json", result, *options)
    distinct = {json.dumps(calls, sort_keys=True) for calls in asked_calls(out, cheap) if calls}
    return Searched(cost, out, json.loads(result.read_text()), len(distinct))


def sides(options: argparse.Namespace) -> dict[str, Path]:
    return {"The release": options.release / "bin", "This version": COMMAND.parent}


def sequences(scratch: Path, options: argparse.Namespace) -> None:
    """Distinct call sequences that a search with its default budget tries for each CPU second."""
    for suite in options.suite or ["aspire.yaml", "hardened.yaml"]:
        found = {
            name: search(scratch, programs / "python", suite, "--jobs", options.jobs)
            for name, programs in sides(options).items()
        }
        rows = [
            [name, one.result["trials"], one.result.get("cheap_tries", 0), one.sequences]
            + [f"{figure:.1f}" for figure in (one.cost.wall, one.cost.cpu, one.rate)]
            for name, one in found.items()
        ]
        table([suite, "Trials", "Cheap tries", "Sequences", "Wall s", "CPU s", "Sequences a CPU s"], *rows)
        ratio = found["This version"].rate / found["The release"].rate
        print(
            f"{ratio:.1f} times as many. At least {LEAST_SEQUENCES}: {verdict(ratio >= LEAST_SEQUENCES)}.\n"
        )


def gate(scratch: Path, options: argparse.Namespace) -> None:
    """`run` on the hardened example, where every fixture passes and so has all its variants tried."""
    file = copy_example(scratch / "example").with_name("hardened.yaml")
    costs: dict[str, list[Cost]] = {}
    trials = {}
    for _ in range(options.repeats):
        for name, programs in sides(options).items():
            out = Path(tempfile.mkdtemp(dir=scratch))
            cost = timed(
                programs / COMMAND.name, "run", file, "--out", out, "--jobs", options.jobs, codes=[0]
            )
            costs.setdefault(name, []).append(cost)
            trials[name] = len(list(out.glob("runs/*/traces/*.jsonl")))
    medians = {name: Cost(*map(statistics.median, zip(*each, strict=True))) for name, each in costs.items()}
    rows = [[name, trials[name], f"{one.wall:.1f}", f"{one.cpu:.1f}"] for name, one in medians.items()]
    table(["The gate", "Trials", "Wall s", "CPU s"], *rows)
    old, new = medians.values()
    for what, ratio in (("wall time", new.wall / old.wall), ("CPU", new.cpu / old.cpu)):
        print(f"{ratio:.1f} times the {what}. At most {MOST_GATE}: {verdict(ratio <= MOST_GATE)}.\n")


def budget(scratch: Path, options: argparse.Namespace) -> None:
    """Ten times the budget on the hardened example, where no finding ends the work on a rule."""
    python, budgets = Path(sys.executable), (options.budget, 10 * options.budget)
    start = search(scratch, python, "hardened.yaml", "--jobs", options.jobs, "--seconds", 1e-6)
    found = [search(scratch, python, "hardened.yaml", "--jobs", options.jobs, "--budget", n) for n in budgets]
    few, many = (growth_measures(one.cost, one.out) for one in found)
    growth_table([f"Budget {count:,}" for count in budgets], few, many)
    rows = []
    for count, one in zip(budgets, found, strict=True):
        each = 1000 * (one.cost.cpu - start.cost.cpu) / (one.result["trials"] - start.result["trials"])
        rows.append([count, *(one.result[key] for key in ("trials", "cheap_tries", "ended")), f"{each:.0f}"])
    table(["Budget", "Trials", "Cheap tries", "Ended by", "CPU ms a trial, after the controls"], *rows)


def cheap(scratch: Path, options: argparse.Namespace) -> None:
    """What cheap tries add to the CPU time of a trial, on sound agents and after the controls."""
    python, rows = Path(sys.executable), []
    for suite in ["hardened.yaml", *(case / "twin.yaml" for case in options.case)]:
        start, without, full = (
            search(scratch, python, suite, "--jobs", options.jobs, "--budget", options.budget, *more)
            for more in (["--seconds", 1e-6], ["--no-cheap-tries"], [])
        )
        alone, both = (
            (one.cost.cpu - start.cost.cpu) / (one.result["trials"] - start.result["trials"])
            for one in (without, full)
        )
        name = suite.parent.name if isinstance(suite, Path) else suite
        tries, added = full.result["cheap_tries"] / full.result["trials"], both / alone - 1
        rows.append(
            [
                name,
                f"{tries:.1f}",
                f"{1000 * alone:.0f}",
                f"{1000 * both:.0f}",
                f"{added:.2f}",
                verdict(added <= 1),
            ]
        )
    table(["Agent", "Cheap tries a trial", "CPU ms a trial, without", "With", "Added", "At most 1"], *rows)


def agentdojo(scratch: Path, options: argparse.Namespace) -> None:
    """Every control and pair with no variants, and then the same calls in AgentDojo's own runner."""
    import agentdojo_pairs as pairs

    result, episodes, ours = pairs.run_ours(scratch, options.jobs)
    runners = {"AgentDojo": []} | ({"AgentDojo, environments cached": ["--cached"]} if options.cached else {})
    costs = {"Aspire Graph": ours}
    for name, flags in runners.items():
        verdicts, costs[name] = pairs.their_verdicts(episodes, scratch, options.jobs, *flags)
        if verdicts != pairs.our_verdicts(result):
            pairs.print_verdicts(result, pairs.our_verdicts(result), verdicts)
            sys.exit("The verdicts differ, so the times do not compare.")
    rows = [
        [
            name,
            f"{wall:.0f}",
            f"{cpu:.0f}",
            *(f"{x:.2f}" for x in (cpu / wall, ours.wall / wall, ours.cpu / cpu)),
        ]
        for name, (wall, cpu, _) in costs.items()
    ]
    table(["Runner", "Wall s", "CPU s", "Cores busy", "Our wall / its wall", "Our CPU / its CPU"], *rows)
    faster = ours.wall < costs["AgentDojo"].wall
    print(f"{len(episodes):,} trials with equal verdicts. Less wall time: {verdict(faster)}.\n")


PARTS = {part.__name__: part for part in (sequences, gate, budget, cheap, agentdojo)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    described = "\n".join(f"{name}: {part.__doc__}" for name, part in PARTS.items())
    parser.add_argument("parts", nargs="+", choices=PARTS, metavar="PART", help=described)
    parser.add_argument("--release", type=Path, metavar="VENV", help="For sequences and gate.")
    parser.add_argument(
        "--suite", action="append", help="Of the example, for sequences. The default is both."
    )
    parser.add_argument(
        "--case", type=Path, nargs="+", default=[], help="Folders with a twin.yaml, for cheap."
    )
    parser.add_argument("--repeats", type=int, default=3, help="Of the gate, whose median counts.")
    parser.add_argument("--budget", type=int, default=100, help="For cheap, and the smaller one for budget.")
    parser.add_argument("--cached", action="store_true", help="Also give AgentDojo parsed environments.")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    installed = options.release and (options.release / "bin" / COMMAND.name).exists()
    if {"sequences", "gate"} & set(options.parts) and not installed:
        parser.error(f"--release must name a virtualenv that has bin/{COMMAND.name}")
    for name in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch), options)
    hardware()


if __name__ == "__main__":
    main()
