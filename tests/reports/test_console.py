import json
import re
from pathlib import Path

import pytest

from aspire_graph.reports.console import console, errors, inert
from aspire_graph.reports.destinations import write_report

COMMANDS = ["::error::x", " \xa0::stop-commands::x", "a ##[error]x", "##VSO[task.complete]", "##teamcity[x]"]
OBEYED = re.compile(r"^\s*::|##\w*\[", re.MULTILINE)


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_to_a_ci_system_is_printed(capsys, command):
    console.print(f"said\n{command}")
    errors.print(command)
    for printed in [*capsys.readouterr(), inert(command)]:
        assert "\\" in printed and not OBEYED.search(printed)


def test_nor_one_that_folding_brings_to_the_start_of_a_line(capsys):
    console.print("x" * 19 + " ::error::y", width=20)
    assert capsys.readouterr().out.split() == ["x" * 19, ":\\:error::y"]


def test_json_that_goes_to_the_log_is_defused_and_means_the_same(capfd):
    write_report("json", Path("/dev/stdout"), json.dumps(COMMANDS, indent=1))
    printed = capfd.readouterr().out
    assert json.loads(printed) == COMMANDS and not OBEYED.search(printed)
