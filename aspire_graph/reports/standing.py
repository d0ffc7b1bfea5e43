"""Why a stored verdict may not be the answer for the agent as it is now."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aspire_graph.errors import AspireError
from aspire_graph.gate import RunResult
from aspire_graph.gate.versions import fixture_versions
from aspire_graph.lab.fingerprint import changed_sources, file_hashes, first_few, sources
from aspire_graph.lab.folder import IMPORTED_FILE, SOURCES_FILE
from aspire_graph.reports.listing import Listed
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.suite import Suite, load_suite

_CURES = {"run": "Run the gate again.", "search": "Start a new search.", "try": "Run it again."}


@dataclass(frozen=True)
class Caution:
    mark: str
    """A few words, to stand beside the outcome."""
    title: str
    text: str


@dataclass(frozen=True)
class Standing:
    """Whose verdict it is, and what to know before relying on it."""

    listed: Listed
    cautions: tuple[Caution, ...]
    compared: bool
    """The suite was at hand, to compare today's files with."""

    @property
    def marks(self) -> list[str]:
        return list(dict.fromkeys(caution.mark for caution in self.cautions))


def run_standing(run: Listed, result: RunResult, runs: Sequence[Listed], suite: Path | None) -> Standing:
    """`runs` are those beside it, the newest first. `suite` is its suite's file, if that is here."""
    cautions = _newer(run, runs) + (_changes(run, suite, result) if suite else [])
    if run.partial:
        text = "The others were left out, so this is no verdict on the whole suite."
        cautions.append(Caution(f"only {run.partial}", f"Only {run.partial} ran.", text))
    return Standing(run, tuple(cautions), compared=suite is not None)


def search_standing(
    search: Listed, saved: SavedSearch, searches: Sequence[Listed], suite: Path | None
) -> Standing:
    began = (search.path / SOURCES_FILE).exists() or bool(saved.rounds)
    cautions = _newer(search, searches) + (_changes(search, suite, None) if suite and began else [])
    return Standing(search, (*cautions, *_missing_rounds(saved)), compared=suite is not None)


def try_standing(tried: Listed, suite: Path) -> Standing:
    return Standing(tried, tuple(_changes(tried, suite, None)), compared=True)


def _newer(one: Listed, every: Sequence[Listed]) -> list[Caution]:
    paths = [other.path for other in every]
    before = every[: paths.index(one.path)] if one.path in paths else []
    if (newest := next(filter(one.shares_suite_with, before), None)) is None:
        return []
    cause = "exists" if newest.is_finished else "has no result"
    return [Caution("not the newest", f"A newer {one.kind} {cause}.", newest.label)]


def _changes(one: Listed, file: Path, result: RunResult | None) -> list[Caution]:
    try:
        suite = load_suite(file)
        changed = _changed_files(one, suite, result)
    except (AspireError, OSError) as error:
        return [
            Caution(
                "out of date", f"The suite has changed since this {one.kind}, and cannot be read.", str(error)
            )
        ]
    if changed is None:
        text = f"Its {SOURCES_FILE} is missing or damaged, so the agent may have changed since."
        return [Caution("may be out of date", f"This {one.kind} cannot be compared with your files.", text)]
    if result:
        then = result.versions.fixtures
        changed += [f"fixture {id}" for id, now in fixture_versions(suite).items() if then.get(id) != now]
    if not changed:
        return []
    title = f"The files have changed since this {one.kind}."
    return [Caution("out of date", title, f"New or changed: {first_few(changed)}. {_CURES[one.kind]}")]


def _changed_files(one: Listed, suite: Suite, result: RunResult | None) -> list[str] | None:
    if (then := _hashes(one.path / SOURCES_FILE)) is None:
        return None
    if result and result.rejudged:
        # Its folder is younger than its traces, which show the code of the first run.
        then = {name: value for name, value in then.items() if not name.endswith(".py")}
        then |= result.versions.code
    changed = changed_sources(then, sources(suite, one.path.parent.parent))
    imported = _hashes(one.path / IMPORTED_FILE) or {}
    now = file_hashes(suite.folder, imported)
    return list(dict.fromkeys([*changed, *(name for name in now if now[name] != imported.get(name))]))


def _hashes(file: Path) -> dict[str, str] | None:
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return dict(json.loads(file.read_bytes())["sources"]) if file.is_file() else None
    return None


def _missing_rounds(search: SavedSearch) -> list[Caution]:
    read = len(search.rounds)
    stored = [int(file.name[:4]) for file in search.folder.glob("rounds/[0-9][0-9][0-9][0-9].json")]
    counted = [search.result.rounds] if search.result and search.result.rules else []
    if max([*stored, *counted], default=-1) < read:
        return []
    text = "The counts of tries, the graph and the plots leave out that round and all later ones."
    return [Caution("incomplete", f"rounds/{read:04}.json is missing from this search's folder.", text)]
