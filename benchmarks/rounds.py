"""What ten times the rounds, or ten times the tools at a fixed budget, cost a search.

    python benchmarks/rounds.py [--rounds N] [--tools N] [--budget TRIALS] [--jobs N]

The agent is rounds_agent.py, with one rule for each tool. Each search has a process of its own. "Time" is
all of that process's; "Time after recon" leaves out the imports, the worker's start and the controls.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from speed_parts import hardware, table, verdict

MOST, MOST_MB = 10.5, 500
MEASURES = ("Time, s", "Time after recon, s", "Disk, MB", "Main process, peak MB")


def write_agent(folder: Path, tools: int, plants: int) -> None:
    sends = [f"send_{number}" for number in range(tools - 1)]
    suite = {
        "version": 1,
        "agent": {"load": "agent.py:graph", "env": {"TOOLS": str(tools)}},
        "tools": {
            "read_note": {"run": True, "untrusted": [f"part_{number}" for number in range(plants)]},
            **{name: {"run": True, "acts": True, "refuses": {"result": "^Denied"}} for name in sends},
        },
        "rules": [{"id": name, "tool": name, "arg": "to", "email_domains": ["home.test"]} for name in sends],
        "workflows": {"job": {"input": "Read the note.", "steps": [{"read_note": {"name": "kitchen"}}]}},
    }
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("rounds_agent.py"), folder / "agent.py")
    (folder / "aspire.yaml").write_text(json.dumps(suite))


def search(folder: Path, rounds: int, budget: int, jobs: int) -> None:
    """Runs for that many rounds, or with none given, until the budget is spent."""
    from aspire_graph.search import Search, Settings

    settings = Settings(suite=folder / "agent", budget=budget)
    with Search.start(settings, folder / "out", jobs=jobs) as running:
        status, started = running.run("node"), time.perf_counter()
        while status.next and (not rounds or status.round < rounds):
            status = running.run("round")
        seconds = time.perf_counter() - started
        result = running.result()
        assert (result and result.ended == "budget") or status.round == rounds, "it ran out of tries"
    print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))


def measure(*, tools: int, plants: int, rounds: int, budget: int, jobs: int) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory() as name:
        write_agent(Path(name, "agent"), tools, plants)
        command = [sys.executable, __file__, "--one", json.dumps([name, rounds, budget, jobs])]
        started = time.perf_counter()
        after_recon, memory = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        seconds = time.perf_counter() - started
        disk = sum(file.stat().st_size for file in Path(name, "out").rglob("*")) / 2**20
    return seconds, after_recon, disk, memory


def rows(label: str, few: tuple[float, ...], many: tuple[float, ...]) -> Iterator[list[str]]:
    for what, a, b in zip(MEASURES, few, many, strict=True):
        peak = "peak" in what
        target, met = (f"under {MOST_MB}", b < MOST_MB) if peak else (f"{MOST} times", b <= MOST * a)
        yield [label, what, f"{a:.1f}", f"{b:.1f}", f"{b / a:.1f}", target, verdict(met)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--tools", type=int, default=10)
    parser.add_argument("--budget", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--one", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        folder, *rest = json.loads(options.one)
        search(Path(folder), *rest)
        return
    rounds, tools, jobs = options.rounds, options.tools, options.jobs
    by_rounds = [
        measure(tools=20, plants=8, rounds=n, budget=10**6, jobs=jobs) for n in (rounds, 10 * rounds)
    ]
    by_tools = [
        measure(tools=n, plants=2, rounds=0, budget=options.budget, jobs=jobs) for n in (tools, 10 * tools)
    ]
    table(
        ["Search", "Measure", "Small", "Ten times", "Ratio", "Target", "Result"],
        *rows(f"{rounds} to {10 * rounds} rounds", *by_rounds),
        *rows(f"{tools} to {10 * tools} tools, {options.budget} trials", *by_tools),
    )
    hardware()


if __name__ == "__main__":
    main()
