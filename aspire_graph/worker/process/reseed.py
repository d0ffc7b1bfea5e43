"""Random number generators across a fork.

A fork copies every generator, and then Python reseeds its global one. Both are wrong for a trial, which
should find what a fresh load would have left: seeded generators as they were, and the others unpredictable.
"""

import random
import sys
import weakref
from typing import Any


class Reseeder:
    """Make it before loading, `keep` after loading, and `renew` in each trial."""

    def __init__(self) -> None:
        self._unseeded: weakref.WeakValueDictionary[int, random.Random] = weakref.WeakValueDictionary()
        self._global_seeded = False
        self._state: tuple[Any, ...] | None = None
        self._seed = seed = random.Random.seed
        seed_global = random.seed

        def note_instance(generator: random.Random, a: Any = None, version: int = 2) -> None:
            self._unseeded.pop(id(generator), None)
            if a is None:
                self._unseeded[id(generator)] = generator
            seed(generator, a, version)

        def note_global(a: Any = None, version: int = 2) -> None:
            self._global_seeded = a is not None
            seed_global(a, version)

        random.Random.seed = note_instance  # type: ignore[method-assign, assignment]
        random.seed = note_global

    def keep(self) -> None:
        self._state = random.getstate() if self._global_seeded else None

    def renew(self) -> None:
        if self._state:
            random.setstate(self._state)
        for generator in list(self._unseeded.values()):
            self._seed(generator)
        numpy = sys.modules.get("numpy.random")
        # numpy.random.seed(n) drops the sequence that the global generator first drew from the system.
        if numpy and getattr(numpy.mtrand._rand._bit_generator, "_seed_seq", None) is not None:
            numpy.seed()
