"""Symbolic links that lead out of the agent's folders, as to a sibling package in a monorepo."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from aspire_graph.sandbox.scratch import is_left_out
from aspire_graph.suite.model import Suite

_MAX_FOLDERS_SEARCHED = 20_000


def outward_links(suite: Suite) -> dict[Path, Path]:
    """Each link whose target is outside the suite's folder and `agent.paths`, also within linked code."""
    named = [suite.folder, *((suite.folder / path).resolve() for path in suite.agent.paths)]
    searched, found = list(named), {}
    for folder in searched:
        for link in _links_in(folder):
            target = Path(os.path.realpath(link))
            if os.path.exists(target) and not any(map(target.is_relative_to, named)):
                found[link] = target
                if is_code(target, suite) and not any(map(target.is_relative_to, searched)):
                    searched.append(target)
    return found


def linked_code(suite: Suite) -> list[str]:
    """The Python modules and packages that are linked in. The sandbox shows these, and no linked data."""
    return sorted({str(target) for target in outward_links(suite).values() if is_code(target, suite)})


def is_code(target: Path, suite: Suite) -> bool:
    if not os.path.isdir(target):
        return target.suffix == ".py"
    # A link to the repository's root or to a home folder would bring in much that is no code.
    if suite.folder.is_relative_to(target) or Path.home().is_relative_to(target):
        return False
    return any(any(target.glob(pattern)) for pattern in ("*.py", "*/__init__.py"))


def _links_in(top: Path) -> Iterator[Path]:
    for parent, folders, files in itertools.islice(os.walk(top), _MAX_FOLDERS_SEARCHED):
        folders[:] = [name for name in folders if not is_left_out(Path(parent, name))]
        yield from (Path(parent, name) for name in (*folders, *files) if os.path.islink(f"{parent}/{name}"))
