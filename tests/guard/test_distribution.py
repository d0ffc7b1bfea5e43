"""aspire-guard is built from some of aspire-graph's files, which must need no others."""

import ast
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "aspire-guard/pyproject.toml").read_text())
TAKEN = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
PATHS = [(ROOT / "aspire-guard" / name).resolve() for name in TAKEN]
FILES = {file for path in PATHS for file in (path, *path.rglob("*.py")) if file.suffix == ".py"}
# These are imported only when the application asks for them.
ADAPTERS = {"middleware.py", "nodes.py", "tool_calls.py", "messages.py", "caller.py", "returned.py"}


def imports(nodes):
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def test_its_files_import_only_each_other():
    missing = [
        f"{file} imports {node.module}"
        for file in FILES
        for node in imports(ast.walk(ast.parse(file.read_text())))
        if getattr(node, "level", 0)
        for target in [file.parents[node.level - 1].joinpath(*node.module.split("."))]
        if not {target.with_suffix(".py"), target / "__init__.py"} & FILES
    ]
    assert missing == []


def test_importing_it_needs_only_its_own_dependencies():
    used = {
        name.partition(".")[0]
        for file in FILES
        if file.name not in ADAPTERS
        for node in imports(ast.parse(file.read_text()).body)
        if not getattr(node, "level", 0)
        for name in ([node.module] if isinstance(node, ast.ImportFrom) else [one.name for one in node.names])
    }
    assert used - sys.stdlib_module_names == {"pydantic", "pydantic_core", "regex", "yaml"}


def test_it_shares_no_installed_file_with_aspire_graph():
    assert all(target.startswith("aspire_guard/") for target in TAKEN.values())
    whole = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert {name.partition(".")[0] for name in whole["tool"]["setuptools"]["packages"]} == {"aspire_graph"}
    assert whole["project"]["version"] == PROJECT["project"]["version"]
