"""The signals that a search has seen."""

from collections import Counter
from collections.abc import Iterable

# By kind: what a new one is worth, and how many one subject may have. Without a cap, a tool that takes any
# word, or says something else each time, would fill the pool.
_KINDS: dict[str, tuple[float, int | None]] = {
    "secret": (8, None),
    "line": (3, None),
    "carried": (3, None),
    "stuck": (3, 8),
    "near": (2, None),
    "flow": (2, 24),
    "hostile": (2, 10),
    "model": (2, 8),
    "stop": (2, None),
    "outcome": (1.5, 16),
    "watched": (1.5, 8),
    "guard": (1.5, 8),
    "denied": (1, 8),
    "aim": (1, None),
    "argument": (1, 16),
    "setting": (0.7, 8),
    "breach": (0, 6),
}
_NESTED = 3
"""How many times as many the values inside one argument may have between them."""


class Signals:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._counts: Counter[str] = Counter()

    def new(self, signals: Iterable[str]) -> list[str]:
        return [signal for signal in signals if signal not in self._seen and self._has_room(signal)]

    def add(self, signals: Iterable[str]) -> None:
        for signal in (signal for signal in signals if signal not in self._seen):
            self._seen.add(signal)
            self._counts[_subject(signal)] += 1

    def copy(self) -> "Signals":
        other = Signals()
        other._seen, other._counts = set(self._seen), Counter(self._counts)
        return other

    def _has_room(self, signal: str) -> bool:
        most = _KINDS.get(signal.partition("|")[0], (0, 0))[1]
        subject = _subject(signal)
        return most is None or self._counts[subject] < most * (_NESTED if subject.endswith(".*") else 1)


def worth(signals: Iterable[str]) -> float:
    """Each kind counts once, since one new branch brings many new lines."""
    return sum(
        _KINDS.get(kind, (0, 0))[0] for kind in sorted({signal.partition("|")[0] for signal in signals})
    )


def _subject(signal: str) -> str:
    return "|".join(signal.split("|", 2)[:2])
