"""Imports point one way, and the worker needs nothing that the agent lacks."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A part may import from the rows below its own, and from its own row.
LAYERS = [
    {"cli", "ui", "api", "integrations", "__init__"},
    {"reports"},
    {"search", "draft", "scan", "testers"},
    {"graph"},
    {"nodes"},
    {"state", "planning", "gate"},
    {"lab", "prompts"},
    {"grading", "threats"},
    {"sandbox"},
    {"migrations", "redaction", "guard"},
    {"suite"},
    {"rules"},
    {"trace"},
    {"files", "report_recognition"},
    {"errors", "worker", "normalization"},
]
DEPTH = {part: depth for depth, row in enumerate(LAYERS) for part in row}
SOURCES = sorted(
    file.relative_to(ROOT) for top in ("aspire_graph", "nodes", "ui") for file in (ROOT / top).rglob("*.py")
)


def part_of(file):
    return Path(file.parts[1]).stem if file.parts[0] == "aspire_graph" else file.parts[0]


def imports(file):
    for node in ast.walk(ast.parse((ROOT / file).read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_one_way():
    upward = [
        f"{file} imports {'.'.join(name)}"
        for file in SOURCES
        for name in imports(file)
        if name[0] == "aspire_graph" and len(name) > 1 and DEPTH.get(name[1], 0) < DEPTH[part_of(file)]
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("part", "allowed"),
    [("worker", {"langchain", "langchain_core", "langgraph", "langgraph_sdk"}), ("normalization", set())],
)
def test_what_runs_in_the_agents_interpreter_needs_nothing_of_ours(part, allowed):
    used = {name[0] for file in SOURCES if part_of(file) == part for name in imports(file)}
    assert used
    assert used - sys.stdlib_module_names <= allowed


FRONT_ENDS = [file for file in SOURCES if part_of(file) in ("cli", "ui") or file.name.startswith("pytest_")]
# The parts that run an agent or judge what it did.
ENGINE = {"lab", "gate", "search", "scan", "draft", "testers", "graph", "nodes", "sandbox"}
# These only open what a run or a search has stored.
READERS = {"open_run", "runs_at", "read"}


def test_front_ends_import_only_types_and_readers_from_the_engine():
    found = [
        f"{file} imports {'.'.join(name)}"
        for file in FRONT_ENDS
        for name in imports(file)
        if name[0] == "aspire_graph" and ENGINE.intersection(name[1:2])
        if name[-1] == "Lab" or not (name[-1][0].isupper() or name[-1] in READERS)
    ]
    assert {part_of(file) for file in FRONT_ENDS} == {"cli", "ui", "integrations"}
    assert found == []


def test_front_ends_get_their_labs_and_searches_from_the_api():
    found = [
        f"{file}:{node.lineno} calls {ast.unparse(node.func)}"
        for file in FRONT_ENDS
        for node in ast.walk(ast.parse((ROOT / file).read_text()))
        if isinstance(node, ast.Call) and {"Lab", "Search"} & set(ast.unparse(node.func).split("."))
    ]
    assert found == []


def test_the_gate_does_not_wait_for_langgraph_to_be_imported():
    code = (
        "import sys, aspire_graph.api.gate, aspire_graph.reports.gate; sys.exit('langgraph' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
