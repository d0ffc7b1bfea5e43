"""What every tab shares: the suites of one folder, the output folder, and the work under way."""

import os
import re
import threading
from pathlib import Path
from typing import Self

from aspire_graph.reports.cases import near
from aspire_graph.reports.listing import Kind, Listed, list_results
from aspire_graph.ui.chosen_suite import ChosenSuite

OTHERS = "others"
"""The choice of the results that belong to none of the suites here."""
_AGENT = re.compile(rb"^agent:|^\s*\"agent\": *\{", re.MULTILINE)


def holds_results(path: Path) -> bool:
    return bool(list_results(path, "run") or list_results(path, "search"))


class Workspace:
    def __init__(self, suite: Path | None, out: Path, *, jobs: int = 2, example: Path | None = None) -> None:
        """With no suite, `out` is only read. `example` is the folder of the example, if that is the suite."""
        self.suite_path, self.out, self.example = suite, out.absolute(), example
        self._jobs = jobs
        self._chosen: dict[str, ChosenSuite] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for suite in list(self._chosen.values()):
            suite.close()

    def suites(self) -> list[Path]:
        """The suite, and the others in its folder, such as that of a hardened agent."""
        if (own := self.suite_path) is None:
            return []
        files = [file for file in sorted(own.parent.glob("*.y*ml")) if file != own and file.is_file()]
        found = [file for file in files if os.access(file, os.R_OK) and _AGENT.search(file.read_bytes())]
        # One that was chosen stays, even while an edit has broken it.
        chosen = [suite.path for suite in list(self._chosen.values()) if suite.path]
        return list(dict.fromkeys([own, *sorted({*found, *chosen})]))

    def choices(self) -> dict[str, str]:
        """What `choose` takes, each with its label."""
        names = {file.name: near(file) if len(near(file)) < 28 else file.name for file in self.suites()}
        has_others = not names or self._others("run") or self._others("search")
        return names | ({OTHERS: "Other results, read only"} if has_others else {})

    def choose(self, name: str) -> ChosenSuite:
        with self._lock:
            if name not in self._chosen:
                path = next((file for file in self.suites() if file.name == name), None)

                def listing(kind: Kind) -> list[Listed]:
                    if path is None:
                        return self._others(kind)
                    return [one for one in list_results(self.out, kind) if one.may_be_of(path)]

                self._chosen[name] = ChosenSuite(path, self.out, self._jobs, listing, self.suites)
            return self._chosen[name]

    def _others(self, kind: Kind) -> list[Listed]:
        suites = self.suites()
        return [one for one in list_results(self.out, kind) if not any(map(one.may_be_of, suites))]
