import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from helpers.requirements import missing

from aspire_graph.api.demo import SUPPORT_DESK, files_of

pytestmark = pytest.mark.external

ROOT = Path(__file__).parents[2]
FOLDERS = ("aspire_graph", "examples", "nodes", "prompts", "ui", "tests")


def test_a_wheel_holds_one_package_with_the_example_in_it(tmp_path):
    uv = Path(sys.executable).with_name("uv")
    if not uv.exists():
        missing("uv, which the Makefile installs, is missing")
    # A build leaves files beside its source, so it gets a copy.
    source = tmp_path / "source"
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    (source / "examples/support_desk/.aspire").mkdir(exist_ok=True)
    (source / "examples/support_desk/.aspire/trace.jsonl").touch()
    # Installing the package put its build backend in uv's cache.
    build = [
        uv,
        "build",
        "--quiet",
        "--offline",
        "--wheel",
        "--python",
        sys.executable,
        "-o",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = [name for name in wheel.namelist() if ".dist-info/" not in name]
    assert {name.split("/")[0] for name in names} == {"aspire_graph"}
    prefix = "aspire_graph/examples/support_desk/"
    shipped = {Path(name.removeprefix(prefix)) for name in names if name.startswith(prefix)}
    assert shipped == files_of(SUPPORT_DESK).keys()
