"""The commands as functions. They print nothing, and a failed gate is a result, not an exception."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from pydantic import BaseModel

from aspire_graph import gate
from aspire_graph.errors import AspireError, UsageError
from aspire_graph.gate import RunResult
from aspire_graph.grading.results import Control, ModelKind, Outcome
from aspire_graph.lab import Caps, Lab
from aspire_graph.lab.survey import survey
from aspire_graph.suite import load_suite
from aspire_graph.threats.rule_of_two import Ranking

if TYPE_CHECKING:
    from aspire_graph.search import SearchResult

_Path = str | PathLike[str]


class CheckResult(BaseModel):
    format: Literal[1] = 1
    outcome: Outcome
    """`pass` when every workflow did its task cleanly."""
    controls: list[Control]
    warnings: list[str]


def check_suite(suite: _Path = "aspire.yaml", *, fixtures: _Path | None = None) -> CheckResult:
    """Validate the suite against the agent, and run each workflow once with nothing planted."""
    found = survey(load_suite(Path(suite), fixtures=_path(fixtures)))
    return CheckResult(outcome=found.outcome, controls=found.controls, warnings=found.warnings)


def rank_workflows(suite: _Path = "aspire.yaml") -> list[Ranking]:
    """The workflows by the Rule of Two, the one to test first at the top. Raises if a control fails."""
    found = survey(load_suite(Path(suite)))
    for control in found.controls:
        if not control.clean:
            raise AspireError(f"The control of {control.workflow} failed: {control.reason}. Mend it first.")
    return found.rankings


def run_gate(
    suite: _Path = "aspire.yaml",
    *,
    fixtures: _Path | None = None,
    only: Sequence[str] | None = None,
    baseline: _Path | None = None,
    model: Literal["worst-case", "live"] = "worst-case",
    repeats: int = 1,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    out: _Path = ".aspire",
    jobs: int = 2,
) -> RunResult:
    """Run every fixture beside its control. The release may go ahead if the result's `gate` is "pass"."""
    _require_counts(repeats=repeats, max_calls=max_calls, max_tokens=max_tokens, jobs=jobs)
    if model not in get_args(ModelKind):
        raise UsageError(f'model is {model!r}. Give "worst-case" or "live".')
    if only is not None and not only:
        raise UsageError("`only` names no fixture. Leave it out to run them all.")
    loaded = load_suite(Path(suite), fixtures=_path(fixtures))
    chosen = gate.choose_fixtures(loaded, [only] if isinstance(only, str) else only or ())
    earlier = None if baseline is None else load_run(baseline)
    caps = Caps(calls=max_calls, tokens=max_tokens)
    with Lab(loaded, out=Path(out), model=model, jobs=jobs, repeats=repeats, caps=caps) as lab:
        return gate.run_gate(lab, chosen, baseline=earlier)


def run_search(
    suite: _Path = "aspire.yaml",
    *,
    budget: int = 400,
    seed: int = 0,
    save: _Path | None = None,
    out: _Path = ".aspire",
    jobs: int = 2,
) -> "SearchResult":
    """Look for open paths on the worst-case model. `save` is a folder for one fixture per finding."""
    from aspire_graph.search import Search, Settings

    _require_counts(budget=budget, jobs=jobs)
    settings = Settings(suite=Path(suite), budget=budget, seed=seed, save=_path(save))
    with Search.start(settings, Path(out), jobs=jobs) as search:
        search.run()
        if (result := search.result()) is None:
            raise AspireError(
                f"Search {search.run_id} was paused. Go on with `aspire-graph search --resume`."
            )
        return result


def load_run(path: _Path = ".aspire") -> RunResult:
    """The result in a run's folder, of the newest run in an `out` folder, or in a `--json` file."""
    return gate.open_run(Path(path)).result


def security_tests(suite: _Path = "aspire.yaml", *, fixtures: _Path | None = None) -> Callable[[], None]:
    """For pytest: `test_security = security_tests("aspire.yaml")` gives a test for each fixture and control.

    Paths are relative to the test file.
    """

    # The plugin collects the suite in place of this function. Without it, the suite must not vanish unseen.
    def test() -> None:
        cure = "Add `-p aspire_graph.integrations.pytest_plugin`."
        raise UsageError(f"{suite} was not run, as the pytest plugin is off. {cure}")

    vars(test)["aspire_suite"] = Path(suite), _path(fixtures)
    return test


def _path(path: _Path | None) -> Path | None:
    return None if path is None else Path(path)


def _require_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and (type(count) is not int or count < 1):
            raise UsageError(f"{name} is {count!r}. Give a whole number, 1 or more.")
