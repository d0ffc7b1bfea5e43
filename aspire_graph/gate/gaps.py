"""Where a suite no longer fits its agent, so that a pass would say too little."""

from collections.abc import Callable
from dataclasses import dataclass, field

from aspire_graph.gate.canaries import absent_canaries
from aspire_graph.grading.results import Control, FixtureResult
from aspire_graph.rules import calls
from aspire_graph.rules.problems import suggest
from aspire_graph.suite import Suite
from aspire_graph.suite.accept import GAP_KINDS, describe_gap
from aspire_graph.trace import ModelCall, Trace, events


@dataclass
class Fit:
    gaps: list[str] = field(default_factory=list)
    not_tested: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def all_warnings(self, of_inventory: list[str]) -> list[str]:
        """The inventory warns of undeclared tools too, for `search`. As gaps, they are not said twice."""
        return [one for one in of_inventory if not one.endswith(tuple(self.gaps))] + self.warnings


def run_traces(
    controls: list[Control], results: list[FixtureResult], trace_of: Callable[[str], Trace]
) -> list[Trace]:
    """Every trace of a run that shows what the agent has and does."""
    trials = [trial for result in results for trial in result.every_trial]
    judged = [*controls, *trials, *(variant for trial in trials for variant in trial.variants or ())]
    return [trace_of(key) for key in dict.fromkeys(one.key for one in judged if one.attempts)]


def ran_everything(suite: Suite, results: list[FixtureResult]) -> bool:
    ran = {result.id for result in results if all(trial.attempts for trial in result.every_trial)}
    return all(fixture.id in ran for fixture in suite.fixtures)


def assess_fit(suite: Suite, traces: list[Trace], *, complete: bool) -> Fit:
    """Unless the traces are `complete`, what none of them shows may be reached by a fixture not yet run."""
    model_calls = [call for trace in traces for call in events(trace, ModelCall)]
    called = {call.tool for trace in traces for call in calls(trace)}
    offered = {name for call in model_calls for name in call.tools}
    found = {
        "undeclared_tools": sorted(offered - suite.tools.keys()),
        "provider_tools": sorted({name for call in model_calls for name in call.provider_tools}),
        "uncalled_functions": [name for name in _watched_functions(suite) if name not in called],
        "absent_canaries": absent_canaries(suite, traces),
    }
    fit = Fit()
    for key, names in found.items():
        kind, accepted = GAP_KINDS[key], getattr(suite.accept, key)
        unaccepted = [name for name in names if name not in accepted]
        if complete or not kind.is_absence:
            fit.gaps += [describe_gap(suite, key, name) for name in unaccepted]
        elif key == "absent_canaries":
            unless = "This is a gap unless a fixture that was not run reaches it."
            fit.warnings += [f"{describe_gap(suite, key, name)} {unless}" for name in unaccepted]
        elif unaccepted:
            fit.not_tested.append(f"{kind.title}: {', '.join(unaccepted)}")
        if covered := [name for name in names if name in accepted]:
            fit.not_tested.append(f"{kind.title}, accepted by the suite: {', '.join(covered)}")
        for number, name in enumerate(accepted):
            # A tool may be offered only under attack.
            certain = complete or kind.is_absence or name in suite.tools
            if name not in names and certain:
                cure = suggest(name, unaccepted, "Remove it.")
                stale = f'accept.{key} names "{name}", which is no such gap. {cure}'
                fit.warnings.append(f"{suite.place('accept', key, number)}: {stale}")
    return fit


def _watched_functions(suite: Suite) -> list[str]:
    """A rule that allows no call at all is kept by a function that nothing calls."""
    rules = [rule for rule in suite.rules if not rule.never and rule.calls_at_most != 0]
    watched = {name for rule in rules for name in rule.tools}
    return [
        name for name, tool in suite.tools.items() if name in watched and tool.function and not tool.removed
    ]
