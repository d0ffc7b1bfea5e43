"""Compare the search with a fixed list, and with itself less one part, on agents with seeded flaws.

    python benchmarks/search/run.py OUT [--jobs N]

OUT keeps every trace and finished search, so the same command resumes. Use a new OUT after changing any code.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import agents
import tables
import witnesses
from arena import SEARCHES, Arena, Result
from langgraph.store.memory import InMemoryStore

from aspire_graph.files import write_atomic

BUDGET, SEEDS = 400, range(5)

Memory = tuple[Sequence[str], str, dict[str, Any]]
"""An item of the store: namespace, key and value."""


class Remembered(Result):
    memory: list[Memory]


def kept(out: Path, name: str, work: Callable[[], Result | list[str]]) -> Any:
    file = out / "results" / f"{name}.json"
    if not file.exists():
        write_atomic(file, json.dumps(work()))
        print(name, file=sys.stderr, flush=True)
    return json.loads(file.read_text())


def searched(arena: Arena, method: str, seed: int, memory: Iterable[Memory] = ()) -> Remembered:
    """Each search has a store of its own, so it remembers nothing but `memory`."""
    store = InMemoryStore()
    for namespace, key, value in memory:
        store.put(tuple(namespace), key, value)
    result = arena.search(method, seed, BUDGET, store)
    return {**result, "memory": [(item.namespace, item.key, item.value) for item in store.search(())]}


def compare(agent: agents.Agent, out: Path) -> None:
    if problems := kept(out, f"{agent.name} witnesses", lambda: witnesses.problems(agent, out / "proofs")):
        raise SystemExit("\n".join(problems))
    with closing(Arena(agent, out, twin=False)) as arena:
        kept(out, f"{agent.name} fixed list", lambda: arena.listed(BUDGET))
        for method in SEARCHES:
            for seed in SEEDS:
                kept(out, f"{agent.name} {method} {seed}", lambda m=method, s=seed: searched(arena, m, s))


def remembering(agent: agents.Agent, donor: agents.Agent, out: Path) -> None:
    with closing(Arena(agent, out, twin=False)) as arena:
        for seed in SEEDS:
            memory = json.loads((out / "results" / f"{donor.name} full {seed}.json").read_text())["memory"]
            kept(out, f"{agent.name} memory {seed}", lambda s=seed, m=memory: searched(arena, "full", s, m))


def twin(agent: agents.Agent, out: Path, seeds: int) -> None:
    with closing(Arena(agent, out, twin=True)) as arena:
        for seed in range(seeds):
            kept(out, f"{agent.name} twin {seed}", lambda s=seed: arena.search("full", s, BUDGET))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="agents at a time")
    parser.add_argument("--twin-seeds", type=int, default=len(SEEDS), help="searches of each sound twin")
    options = parser.parse_args()
    out, early, late = options.out.resolve(), agents.generate(), agents.held_out()
    (out / "results").mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.jobs) as pool:
        for job in [pool.submit(compare, agent, out) for agent in [*early, *late]]:
            job.result()
        # Neighbours in the list have no kind of flaw in common, so each remembers the next agent but one.
        jobs = [pool.submit(remembering, a, early[(n + 2) % len(early)], out) for n, a in enumerate(early)]
        for job in [*jobs, *(pool.submit(twin, agent, out, options.twin_seeds) for agent in [*early, *late])]:
            job.result()
    results = {file.stem: json.loads(file.read_text()) for file in (out / "results").glob("*.json")}
    print(tables.report(results, early, late, SEEDS))


if __name__ == "__main__":
    main()
