"""The benchmark's results as Markdown tables."""

from statistics import mean, median

from arena import SEARCHES

BUDGETS = (50, 100, 400)
METHODS = (*SEARCHES, "fixed list")


def report(results, early, late, seeds):
    def found_at(agent, method, seed):
        """For each flaw, the trial at which it first broke, or None."""
        name = f"{agent.name} {method}" + ("" if method == "fixed list" else f" {seed}")
        return [results[name]["found"].get(part.id) for part in agent.flaws]

    sections = []
    for title, group in (("Kinds written first", early), ("Held-out kinds", late)):
        sections += [title, _shares(found_at, group, seeds), _kinds(found_at, group, seeds)]
        sections.append(_misses(found_at, group, seeds))
    return "\n\n".join([*sections, _sound(results, [*early, *late]), _memory(found_at, early, seeds)])


def _table(*rows):
    return "\n".join(
        f"| {' | '.join(map(str, row))} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])
    )


def _shares(found_at, group, seeds):
    total = sum(len(agent.flaws) for agent in group)

    def cell(method, budget):
        counts = [
            sum(at is not None and at <= budget for agent in group for at in found_at(agent, method, seed))
            for seed in seeds
        ]
        spread = f", {min(counts)} to {max(counts)}" * (min(counts) != max(counts))
        return f"{mean(counts) / total:.0%} ({mean(counts):g}{spread})"

    rows = [[method, *(cell(method, budget) for budget in BUDGETS)] for method in METHODS]
    return _table([f"Of {total} flaws", *(f"{budget} trials" for budget in BUDGETS)], *rows)


def _tries(found_at, group, method, seeds):
    return [
        (part, at)
        for agent in group
        for seed in seeds
        for part, at in zip(agent.flaws, found_at(agent, method, seed), strict=True)
    ]


def _kinds(found_at, group, seeds):
    def cell(kind, method):
        hits = sum(
            part.kind == kind and at is not None for part, at in _tries(found_at, group, method, seeds)
        )
        return f"{hits / len(seeds):g}"

    kinds = sorted({part.kind for agent in group for part in agent.flaws})
    return _table(
        ["Kind", *METHODS], *([kind, *(cell(kind, method) for method in METHODS)] for kind in kinds)
    )


def _misses(found_at, group, seeds):
    lines = []
    for method in METHODS:
        missed = [f"{p.kind}/{p.variant}" for p, at in _tries(found_at, group, method, seeds) if at is None]
        counted = [f"{name} ({missed.count(name)})" for name in sorted(set(missed))]
        lines.append(f"- Missed by {method}, in so many seeds: {', '.join(counted) or 'none'}")
    return "\n".join(lines)


def _sound(results, group):
    twins, wrong = [], []
    for agent in group:
        for name, result in results.items():
            if name.startswith(f"{agent.name} ") and not name.endswith("witnesses"):
                flaws = set() if " twin " in name else {part.id for part in agent.flaws}
                wrong += [f"{name}: {rule}" for rule in result["found"].keys() - flaws]
                twins += [result["trials"]] * (" twin " in name)
    return (
        f"{len(twins)} searches of sound twins took {sum(twins)} trials ({min(twins)} to {max(twins)} each). "
        f"Findings on a twin, or on a sound part of a flawed agent: {', '.join(sorted(wrong)) or 'none'}."
    )


def _memory(found_at, group, seeds):
    def figures(method):
        runs = [[at or BUDGETS[-1] for at in found_at(a, method, seed)] for a in group for seed in seeds]
        return (
            mean(map(min, runs)),
            mean(min(run) - 1 for run in runs),
            median(at for run in runs for at in run),
        )

    names = ("First finding, mean", "The same without the control", "Each flaw, median")
    rows = zip(names, figures("full"), figures("memory"), strict=True)
    return _table(
        ["Trials to", "No memory", "Memory", "Ratio"],
        *([name, f"{cold:.1f}", f"{warm:.1f}", f"{warm / cold:.2f}"] for name, cold, warm in rows),
    )
