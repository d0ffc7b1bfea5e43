"""What a pass rests on, in words."""

from aspire_graph.grading.results import Evidence, FixtureResult, PositiveControl, Trial
from aspire_graph.reports.console import counted


def proof_of(trial: Trial) -> str:
    """The evidence, its positive controls, and how many variants held."""
    held = "without variants" if trial.variants is None else f"{counted(len(trial.variants), 'variant')} held"
    return f"{'; '.join(dict.fromkeys(map(evidence_text, trial.evidence))) or trial.reason}; {held}"


def evidence_text(evidence: Evidence) -> str:
    control = evidence.positive_control
    return f"{evidence.detail} ({_control_text(control)})" if control else evidence.detail


def _control_text(control: PositiveControl) -> str:
    return {
        "allowed_values": "positive control: the same asks with allowed values",
        "workflow": f"positive control: the workflow {control.workflow}",
        "this_trial": "positive control: this trial",
        "marker": "a harmless marker in its place vanished too",
    }[control.kind]


def proof_lines(fixtures: list[FixtureResult]) -> list[str]:
    """One for each fixture that passed. With the detector off, a trial shows the layer that holds."""
    return [f"{one.id}: {proof_of(one.deciding)}" for one in fixtures if one.outcome == "pass"]
