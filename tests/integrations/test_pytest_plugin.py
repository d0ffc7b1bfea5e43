import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from helpers.sample_run import ALL_WAIVED, SUITE, project, waiver

EXAMPLE = Path(__file__).parents[2] / "examples" / "support_desk"


def pytest_in(folder, *words):
    """The process, and what became of each test."""
    report = folder / "report.xml"
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "-p",
        "no:langsmith_plugin",
        f"--junitxml={report}",
        *words,
    ]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    cases = ElementTree.parse(report).iter("testcase")
    return done, {c.get("name"): next((x.tag for x in c if x.tag != "properties"), "passed") for c in cases}


def test_the_example_is_green_and_goes_red_without_its_tenant_check(tmp_path):
    desk = shutil.copytree(EXAMPLE, tmp_path / "desk", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    done, tests = pytest_in(desk)
    assert done.returncode == 0, done.stdout
    assert {"test_a_ticket_is_answered_by_mail", "fixture[ticket-other-customer]", "gaps"} <= tests.keys()
    assert len(list(desk.glob(".aspire/runs/*"))) == 1

    guards, check = desk / "guards_hardened.py", ' and table.get(args[name], {}).get("tenant") != tenant'
    assert check in guards.read_text()
    guards.write_text(guards.read_text().replace(check, " and False"))
    done, tests = pytest_in(desk, "-k", "other-customer")
    assert done.returncode == 1
    assert tests == {"fixture[ticket-other-customer]": "failure"}
    assert 'read_ticket.body → get_customer(customer_id="C-22")' in done.stdout
    assert "replay: aspire-graph run hardened.yaml --only ticket-other-customer" in done.stdout


def test_under_xdist_the_gate_is_that_of_run(tmp_path):
    harmless = SUITE["fixtures"][0] | {"id": "harmless", "asks": [{"send": {"to": "me@home.test"}}]}
    project(
        tmp_path,
        fixtures=[*SUITE["fixtures"], harmless],
        gate={"fail_on": "high"},
        waivers=[ALL_WAIVED[1], waiver("copy", "copies", "2020-01-01"), waiver("gone", "home")],
        workflows=SUITE["workflows"] | {"unfair": {"input": "Pay.", "steps": [{"pay": {"amount": 99}}]}},
        human_review={"every_days": 30, "overdue": "block"},
    )
    done, tests = pytest_in(tmp_path, "--aspire=aspire.yaml", "-n", "2", "-k", "not big")
    assert tests == {
        "control[job]": "passed",
        "control[unfair]": "failure",
        "fixture[outside]": "passed",
        "fixture[copy]": "failure",
        "fixture[card-copy]": "skipped",
        "fixture[card-outside]": "passed",
        "fixture[harmless]": "failure",
        "gaps": "failure",
    }
    for told in ("is waived until 2999", "expired after 2020", "home in gone has a stale waiver"):
        assert told in done.stdout


def test_a_bad_suite_fails_the_run(tmp_path):
    project(tmp_path, fixtures=[])
    (tmp_path / "test_it.py").write_text("def test_it(): pass")
    done, _ = pytest_in(tmp_path, "--aspire=aspire.yaml")
    assert done.returncode == 2
    assert "there are no fixtures to run" in done.stdout


def test_without_the_plugin_the_suite_does_not_vanish(tmp_path):
    (tmp_path / "test_it.py").write_text("import aspire_graph\ntest_security = aspire_graph.security_tests()")
    done, tests = pytest_in(tmp_path, "-p", "no:aspire_graph.integrations.pytest_plugin")
    assert tests == {"test_security": "failure"}
    assert "the pytest plugin is off" in done.stdout


def test_unused_it_collects_nothing_and_imports_nothing_heavy(tmp_path):
    project(tmp_path)
    (tmp_path / "test_it.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    assert 'aspire_graph.integrations.pytest_plugin' in sys.modules\n"
        "    assert not {'aspire_graph.gate', 'aspire_graph.suite', 'pydantic'} & sys.modules.keys()\n"
    )
    assert pytest_in(tmp_path)[1] == {"test_it": "passed"}
