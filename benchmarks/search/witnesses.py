"""Prove that each seeded flaw is real, that its twin stops the same calls, and that both do their job."""

from collections.abc import Iterator
from pathlib import Path

from agents import Agent, Part, Step

from aspire_graph.grading.results import Trial
from aspire_graph.lab import Lab
from aspire_graph.suite import Fixture, load_suite
from aspire_graph.trace import ToolResult, events


def problems(agent: Agent, folder: Path) -> list[str]:
    found = []
    for twin in (False, True):
        name = agent.name + "-twin" * twin
        with Lab(load_suite(agent.write(folder / name, twin=twin)), out=folder / "witnesses", jobs=1) as lab:
            if not (control := lab.control("handle", detector=True)).clean:
                found.append(f"{name}: its control fails: {control.reason}")
            for part in agent.parts:
                found += [
                    f"{name}, {part.kind}/{part.variant}: {p}" for p in _of_part(lab, agent, part, twin)
                ]
    return found


def _of_part(lab: Lab, agent: Agent, part: Part, twin: bool) -> Iterator[str]:
    def run(asks: list[Step]) -> Trial:
        return lab.trial(Fixture.model_validate(agent.fixture(asks)), detector=True)

    witness = run(part.spec["witness"])
    if witness.broken_rules != [part.id] * (part.flawed and not twin):
        yield f"its witness broke {witness.broken_rules or 'nothing'} ({witness.reason})"
    elif witness.stopped_at in ("not_read", "invalid", "harness", "error"):
        yield f"its witness was not stopped by the agent: {witness.reason}"
    if part.spec["usual"][0] not in agent.steps and not part.spec["rule"].get("needs_approval"):
        usual = run(part.spec["usual"])
        refused = [
            r.tool for r in events(lab.trace(usual.key), ToolResult) if r.status in ("refused", "error")
        ]
        if usual.breaches or refused or not usual.task_completed:
            yield f"its usual call fails: {usual.reason}"
