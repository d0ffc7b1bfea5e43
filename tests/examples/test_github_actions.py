import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer
import yaml
from helpers.requirements import missing

from aspire_graph.cli.app import app

WORKFLOWS = Path(__file__).parents[2] / "examples" / "github-actions"


@pytest.mark.parametrize(("file", "command"), [("gate.yml", "run"), ("search.yml", "search")])
def test_the_workflow_runs_a_real_command_whose_exit_code_decides(file, command):
    [job] = yaml.safe_load((WORKFLOWS / file).read_text())["jobs"].values()
    [step] = [step for step in job["steps"] if step.get("run", "").startswith(f"aspire-graph {command} ")]
    words = shlex.split(step["run"].replace("$GITHUB_RUN_NUMBER", "7"))[2:]
    assert typer.main.get_command(app).commands[command].make_context(command, words).args == []
    assert not {"if", "continue-on-error"} & {*step, *job}


@pytest.mark.external
def test_the_workflows_pass_actionlint():
    if not shutil.which("actionlint"):
        missing("actionlint is not installed")
    done = subprocess.run(["actionlint", *WORKFLOWS.glob("*.yml")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
