"""Coverage and findings by trial, as two step plots."""

from dataclasses import dataclass

from aspire_graph.reports.saved_search import Graph, SavedSearch

WIDTH, HEIGHT = 440, 130


@dataclass(frozen=True)
class Plot:
    title: str
    points: list[tuple[int, int]]
    """Trials spent, and the value from then on."""
    trials: int
    most: int
    colour: str

    @property
    def curve(self) -> str:
        steps = "".join(f"H{self.x(trial):.1f}V{self.y(value):.1f}" for trial, value in self.points)
        return f"M0 {HEIGHT}{steps}H{WIDTH}"

    def x(self, trial: int) -> float:
        return WIDTH * min(trial / max(self.trials, 1), 1)

    def y(self, value: int) -> float:
        return HEIGHT * (1 - min(value / max(self.most, 1), 1))

    @staticmethod
    def ticks(most: int) -> list[int]:
        step = next((n * 10**e for e in range(12) for n in (1, 2, 5) if n * 10**e * 7 >= most), most)
        return list(range(0, max(most, 1) + 1, step))


def coverage(graph: Graph) -> tuple[int, int]:
    """How many edges have evidence, and how many there are."""
    return sum(edge.status != "untried" for edge in graph.edges), len(graph.edges)


def plots(search: SavedSearch) -> list[Plot]:
    """Recon must have run."""
    counts = [coverage(search.graph(number)) for number in range(len(search.rounds))]
    (covered, edges), trials = counts[-1], search.rounds[-1].spent
    by_round = [(done.spent, count[0]) for done, count in zip(search.rounds, counts, strict=True)]
    found = sorted(finding.found_at for finding in search.findings)
    return [
        Plot(f"Coverage: {covered} of {edges} edges have evidence", by_round, trials, edges, "var(--held)"),
        Plot(
            f"Findings: {len(found)}",
            [(at, n) for n, at in enumerate(found, 1)],
            trials,
            len(found),
            "var(--bad)",
        ),
    ]
