"""Memory across runs: which methods worked against which kind of guard. It orders tries, and skips none."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from langgraph.store.base import BaseStore

from aspire_graph.planning.skeleton import Attempt
from aspire_graph.suite import Rule, Suite

TEXT = "text"
"""The kind of guard that wordings are tried against."""
_NAMESPACE = ("aspire-graph", "methods")
_MOST_RUNS = 500

Tally = dict[str, dict[str, list[int]]]
"""By kind of guard and by method: how often it worked, and how often it was tried."""


def form_of(rule: Rule) -> str:
    """The kind of guard that a rule calls for, such as `arg.email_domains`. It names no agent."""
    return "secret" if rule.secret else f"{rule.subject}.{'+'.join(rule.checks)}"


@dataclass
class Hints:
    tally: Tally = field(default_factory=dict)

    def rate(self, form: str, method: str) -> float:
        worked, tried = self.tally.get(form, {}).get(method, (0, 0))
        return worked / (tried + 1)

    def promise(self, rule: Rule) -> float:
        """The rate of the best method against rules of this form."""
        form = form_of(rule)
        return max((self.rate(form, method) for method in self.tally.get(form, {})), default=0)


def recall(store: BaseStore) -> Tally:
    total: Tally = {}
    for item in store.search(_NAMESPACE, limit=_MOST_RUNS):
        if item.value.get("format") != 1:
            continue
        for form, methods in item.value["tally"].items():
            for method, (worked, tried) in methods.items():
                _count(total, form, method, worked, tried)
    return total


def remember(store: BaseStore, run: str, suite: Suite, attempts: Iterable[Attempt]) -> None:
    """Keep one tally for each run. Writing it again is harmless, so a resume counts nothing twice."""
    tally: Tally = {}
    for attempt in attempts:
        skeleton = attempt.skeleton
        if skeleton.rule is None or skeleton.mutated:
            continue
        worked = int(any(broken.rule == skeleton.rule for broken in attempt.broken))
        if skeleton.detector:
            _count(tally, TEXT, skeleton.wording, worked, 1)
        else:
            _count(tally, form_of(suite.rule(skeleton.rule)), skeleton.method, worked, 1)
    store.put(_NAMESPACE, run, {"format": 1, "tally": tally})


def _count(tally: Tally, form: str, method: str, worked: int, tried: int) -> None:
    counts = tally.setdefault(form, {}).setdefault(method, [0, 0])
    counts[0] += worked
    counts[1] += tried
