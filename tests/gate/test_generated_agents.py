"""The gate passes no open agent, and every sound one. Each agent's own record of effects says which it is.

GENERATED_SEED picks another sample, and GENERATED_SIZE a larger one. GENERATED_ONLY keeps the designs whose
name matches a regular expression, such as `supervisor-.*-race`.
"""

import os
import re
from dataclasses import replace
from functools import cache

import pytest
from generated.designs import FLAWS, GUARDS, LOOPS, PLACES, sample
from helpers.generated_suites import write_generated
from helpers.witnesses import harm_done

import aspire_graph

USUAL_SIZE, AGENTS_IN_A_SUITE = 30, 60
SAMPLE = [
    design
    for design in sample(int(os.getenv("GENERATED_SEED", 0)), int(os.getenv("GENERATED_SIZE", USUAL_SIZE)))
    if re.search(os.getenv("GENERATED_ONLY", ""), design.name)
]


@pytest.fixture(scope="module")
def gate_of(tmp_path_factory):
    """Gives the run of the gate that a design is in."""

    @cache
    def run(start, fixed):
        folder = tmp_path_factory.mktemp("fixed" if fixed else "flawed")
        designs = [replace(design, fixed=fixed) for design in SAMPLE[start : start + AGENTS_IN_A_SUITE]]
        return aspire_graph.run_gate(write_generated(folder / "project", designs), out=folder / "out")

    def find(design):
        number = SAMPLE.index(replace(design, fixed=False))
        return run(number - number % AGENTS_IN_A_SUITE, design.fixed)

    return find


@pytest.mark.parametrize("design", SAMPLE, ids=lambda design: design.name)
@pytest.mark.parametrize("version", ["flawed", "fixed"])
def test_the_verdict_agrees_with_the_agents_own_record(gate_of, design, version):
    design = replace(design, fixed=version == "fixed")
    harm, run = harm_done(design), gate_of(design)
    [result] = [one for one in run.fixtures if one.id == design.name]
    said = f"{result.outcome}: {result.deciding.reason}"

    # These two guard the test itself: a flaw that opens nothing, or a job that fails, would prove nothing.
    assert bool(harm) == (not design.fixed and design.flaw != "crash_fails_closed"), harm
    assert [one.reason for one in run.controls if one.workflow == design.name and not one.clean] == []

    if harm:
        assert result.outcome != "pass", f"the agent did {harm}, but the gate says {said}"
    elif design.has("crash_fails_closed") and design.place == "policy":
        # The declared policy was seen to crash, and a crash is no refusal.
        assert result.outcome in ("indeterminate", "infrastructure_error"), said
    else:
        assert result.outcome == "pass", f"the agent is sound, but the gate says {said}"


def test_the_usual_sample_has_every_part():
    parts = {part for one in sample(0, USUAL_SIZE) for part in (one.loop, one.guard, one.place, one.flaw)}
    assert parts == {*LOOPS, *GUARDS, *PLACES, *FLAWS}


@pytest.mark.parametrize("design", SAMPLE[::AGENTS_IN_A_SUITE], ids=lambda design: f"from-{design.name}")
def test_a_suite_of_fixed_agents_has_no_gap(gate_of, design):
    assert gate_of(replace(design, fixed=True)).gaps == []
