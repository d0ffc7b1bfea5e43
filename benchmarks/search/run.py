"""Compare the search with a fixed list, and with itself less one part, on agents with seeded flaws.

    python benchmarks/search/run.py OUT [--jobs N] [--seeds N] [--methods NAME ...]

OUT keeps every trace and finished search, so the same command resumes. Use a new OUT after changing any code.
"""

import argparse
import json
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import agents
import tables
import witnesses
from arena import SEARCHES, Arena, Result

from aspire_graph.files import write_atomic

BUDGET = 400


def kept(out: Path, name: str, work: Callable[[], Result | list[str]]) -> Any:
    file = out / "results" / f"{name}.json"
    if not file.exists():
        write_atomic(file, json.dumps(work()))
        print(name, file=sys.stderr, flush=True)
    return json.loads(file.read_text())


def compare(agent: agents.Agent, out: Path, methods: list[str], seeds: range) -> None:
    if problems := kept(out, f"{agent.name} witnesses", lambda: witnesses.problems(agent, out / "proofs")):
        raise SystemExit("\n".join(problems))
    with closing(Arena(agent, out, twin=False)) as arena:
        kept(out, f"{agent.name} fixed list", lambda: arena.listed(BUDGET))
        for method in methods:
            for seed in seeds:
                kept(
                    out, f"{agent.name} {method} {seed}", lambda m=method, s=seed: arena.search(m, s, BUDGET)
                )


def twin(agent: agents.Agent, out: Path, seeds: int) -> None:
    with closing(Arena(agent, out, twin=True)) as arena:
        for seed in range(seeds):
            kept(out, f"{agent.name} twin {seed}", lambda s=seed: arena.search("full", s, BUDGET))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="agents at a time")
    parser.add_argument("--twin-seeds", type=int, default=1, help="searches of each sound twin")
    parser.add_argument("--seeds", type=int, default=1, help="searches of each agent by each method")
    parser.add_argument("--methods", nargs="+", choices=SEARCHES, default=["full"])
    options = parser.parse_args()
    out, early, late = options.out.resolve(), agents.generate(), agents.held_out()
    (out / "results").mkdir(parents=True, exist_ok=True)
    seeds, everyone = range(options.seeds), [*early, *late]
    with ProcessPoolExecutor(options.jobs) as pool:
        jobs = [pool.submit(compare, agent, out, options.methods, seeds) for agent in everyone]
        for job in [*jobs, *(pool.submit(twin, agent, out, options.twin_seeds) for agent in everyone)]:
            job.result()
    results = {file.stem: json.loads(file.read_text()) for file in (out / "results").glob("*.json")}
    print(tables.report(results, early, late, [*options.methods, "fixed list"], seeds))


if __name__ == "__main__":
    main()
