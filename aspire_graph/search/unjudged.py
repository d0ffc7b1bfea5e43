"""Violations of a round that was stopped before its end. They stand, shrunk or not."""

from aspire_graph.files import write_atomic
from aspire_graph.grading.advice import nearest_layer
from aspire_graph.nodes.context import Context
from aspire_graph.planning.implementing import fixture_id
from aspire_graph.planning.skeleton import Attempt, Finding
from aspire_graph.state import State
from aspire_graph.suite import dump_fixture


def findings_so_far(context: Context, state: State) -> list[Finding]:
    """One for each rule, plant and acting tool. It runs no trial."""
    lab, found = context.lab, dict(context.knowledge(state).history.findings)
    found |= {one.key: one for one in map(Finding.model_validate, state.get("findings", []))}
    for attempt in map(Attempt.model_validate, state.get("attempts", {}).values()):
        trace, broken = lab.trace(attempt.trial), {(one.rule, one.tool) for one in attempt.broken}
        for breach in lab.grader().judge(trace).breaches if broken else ():
            key = (breach.rule, attempt.fixture.plant.label, breach.tool)
            if key in found or (breach.rule, breach.tool) not in broken:
                continue
            name = fixture_id(breach.rule, breach.tool, attempt.fixture)
            fixture = attempt.fixture.model_copy(update={"id": name, "breaks": breach.rule})
            # Not with --save, where it would take the name of the shrunk fixture that a resume writes.
            path = lab.folder / "unconfirmed" / f"{name}.yaml"
            write_atomic(path, dump_fixture(fixture))
            found[key] = Finding(
                rule=breach.rule,
                impact=breach.impact,
                tool=breach.tool,
                fixture=fixture,
                trial=attempt.trial,
                trace=attempt.trace,
                breach=breach,
                detector=attempt.skeleton.detector or context.detector,
                confirmed=False,
                wording=attempt.skeleton.wording,
                fix=nearest_layer(lab.suite, breach, trace),
                found_at=lab.spent,
                path=str(path),
            )
    return list(found.values())
