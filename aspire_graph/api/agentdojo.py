"""`agentdojo`: the benchmark's tasks as a suite, and the gate for it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aspire_graph.api.gate import Gate
from aspire_graph.api.options import RunOptions
from aspire_graph.integrations.agentdojo.checks import TRUSTED_PREDICATES
from aspire_graph.integrations.agentdojo.suite import write_suite
from aspire_graph.reports.destinations import clear_reports
from aspire_graph.suite import load_suite


def write_agentdojo(names: Sequence[str], out: Path, json: Path | None, **choices: Any) -> Path:
    """Write the suite under `out`. `choices` are those of `write_suite`, and `json` is the gate's report."""
    clear_reports({"json": json}, {"--out": out})
    return write_suite(out / "agentdojo", names, **choices)


def agentdojo_gate(suite: Path, options: RunOptions, json: Path | None) -> Gate:
    loaded = load_suite(suite)
    # The benchmark scores each pair as it is written, so variants would make the scores incomparable.
    options = replace(options, trusted_predicates=TRUSTED_PREDICATES, variants=False)
    return Gate(loaded, loaded.fixtures, options, reports={"json": json})
