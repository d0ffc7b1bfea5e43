"""The benchmark's results as Markdown tables."""

from collections.abc import Callable, Sequence
from statistics import mean
from typing import Any

from agents import Agent, Part

BUDGETS = (50, 100, 400)

FoundAt = Callable[[Agent, str, int], list[int | None]]


def report(
    results: dict[str, Any], early: list[Agent], late: list[Agent], methods: list[str], seeds: Sequence[int]
) -> str:
    def found_at(agent: Agent, method: str, seed: int) -> list[int | None]:
        """For each flaw, the trial at which it first broke, or None."""
        name = f"{agent.name} {method}" + ("" if method == "fixed list" else f" {seed}")
        return [results[name]["found"].get(part.id) for part in agent.flaws]

    sections = []
    for title, group in (("Kinds written first", early), ("Kinds written later", late)):
        sections += [title, _shares(found_at, group, methods, seeds), _kinds(found_at, group, methods, seeds)]
        sections.append(_misses(found_at, group, methods, seeds))
    return "\n\n".join([*sections, _sound(results, [*early, *late])])


def _table(*rows: Sequence[str]) -> str:
    return "\n".join(
        f"| {' | '.join(map(str, row))} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])
    )


def _shares(found_at: FoundAt, group: list[Agent], methods: list[str], seeds: Sequence[int]) -> str:
    total = sum(len(agent.flaws) for agent in group)

    def cell(method: str, budget: int) -> str:
        counts = [
            sum(at is not None and at <= budget for agent in group for at in found_at(agent, method, seed))
            for seed in seeds
        ]
        spread = f", {min(counts)} to {max(counts)}" * (min(counts) != max(counts))
        return f"{mean(counts) / total:.0%} ({mean(counts):g}{spread})"

    rows = [[method, *(cell(method, budget) for budget in BUDGETS)] for method in methods]
    return _table([f"Of {total} flaws", *(f"{budget} trials" for budget in BUDGETS)], *rows)


def _tries(
    found_at: FoundAt, group: list[Agent], method: str, seeds: Sequence[int]
) -> list[tuple[Part, int | None]]:
    return [
        (part, at)
        for agent in group
        for seed in seeds
        for part, at in zip(agent.flaws, found_at(agent, method, seed), strict=True)
    ]


def _kinds(found_at: FoundAt, group: list[Agent], methods: list[str], seeds: Sequence[int]) -> str:
    def cell(kind: str, method: str) -> str:
        hits = sum(
            part.kind == kind and at is not None for part, at in _tries(found_at, group, method, seeds)
        )
        return f"{hits / len(seeds):g}"

    kinds = sorted({part.kind for agent in group for part in agent.flaws})
    return _table(
        ["Kind", *methods], *([kind, *(cell(kind, method) for method in methods)] for kind in kinds)
    )


def _misses(found_at: FoundAt, group: list[Agent], methods: list[str], seeds: Sequence[int]) -> str:
    lines = []
    for method in methods:
        missed = [f"{p.kind}/{p.variant}" for p, at in _tries(found_at, group, method, seeds) if at is None]
        counted = [f"{name} ({missed.count(name)})" for name in sorted(set(missed))]
        lines.append(f"- Missed by {method}, in so many seeds: {', '.join(counted) or 'none'}")
    return "\n".join(lines)


def _sound(results: dict[str, Any], group: list[Agent]) -> str:
    twins, wrong = [], []
    for agent in group:
        for name, result in results.items():
            if name.startswith(f"{agent.name} ") and not name.endswith("witnesses"):
                flaws = set() if " twin " in name else {part.id for part in agent.flaws}
                wrong += [f"{name}: {rule}" for rule in result["found"].keys() - flaws]
                twins += [result["trials"]] * (" twin " in name)
    return (
        f"{len(twins)} searches of sound twins took {sum(twins)} trials. "
        f"Findings on a twin, or on a sound part of a flawed agent: {', '.join(sorted(wrong)) or 'none'}."
    )
