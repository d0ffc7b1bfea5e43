"""No output option removes or overwrites a file that is not an earlier report."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from aspire_graph.api.report import write_html
from aspire_graph.cli import main
from aspire_graph.errors import UsageError
from aspire_graph.gate import open_run
from aspire_graph.report_recognition import is_report
from aspire_graph.reports.destinations import clear_reports, write_report
from aspire_graph.reports.files import FORMATS

STORED = Path(__file__).parents[1] / "formats" / "1"
# Written by the first release.
REPORTS = STORED.with_name("reports-1")
EARLIER = [*sorted(REPORTS.iterdir()), STORED / "search" / "result.json"]
SUITE = "version: 1\nagent: {load: 'agent.py:graph'}\n"
OPTIONS = [
    *(f"{name} --{option}" for name in ("run", "rejudge") for option in FORMATS),
    *(f"{name} --json" for name in ("search", "rank", "shrink", "scan", "agentdojo")),
    *("scan --csv", "report . -o", "search --memory", "init agent.py:graph -o"),
]
SARIF = json.loads((REPORTS / "run.sarif").read_text())
FOREIGN = {
    "suite": SUITE,
    "suite as JSON": json.dumps({"version": 1, "workflows": {"answer": {}}, "fixtures": []}),
    "JSON with our keys": json.dumps({"format": 1, "workflows": [], "name": "mine"}),
    "JSON lines": '{"format": 1}\n{"format": 1}\n',
    "deep JSON": '{"a":' * 100_000,
    "JUnit": '<?xml version="1.0"?>\n<testsuites name="pytest"><testsuite name="aspire-graph"/></testsuites>',
    "merged SARIF": json.dumps({"runs": [*SARIF["runs"], {"tool": {"driver": {"name": "ruff"}}}]}),
    "notes": "## Aspire Graph: TODO\n\nWhat we learnt.\n",
    "summary with notes": (REPORTS / "run.md").read_text() + "\nWe accept this until June.\n",
    "page": '<!doctype html>\n<html lang="en">\n<head>\n<title>Aspire Graph: our notes</title>',
    "sheet": "text,author\nhello,me\n",
    "binary": "\0\1\2",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("aspire.yaml").write_text(SUITE)


@pytest.fixture
def refusal(monkeypatch, capsys):
    """The message of a command that must exit with 2 and change no file."""

    def snapshot():
        return {file: file.is_file() and file.read_bytes() for file in Path().rglob("*")}

    def refused(words):
        before = snapshot()
        monkeypatch.setattr(sys, "argv", ["aspire-graph", *words.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        assert (ended.value.code, snapshot()) == (2, before)
        return " ".join(capsys.readouterr().err.split())

    return refused


@pytest.mark.parametrize("target", ["aspire.yaml", "link", "folder", "one-byte"])
@pytest.mark.parametrize("option", OPTIONS)
def test_every_option_refuses_what_is_not_a_report(option, target, refusal):
    Path("link").symlink_to("aspire.yaml")
    Path("folder").mkdir()
    Path("one-byte").write_text("1")
    message = refusal(f"{option} {target}")
    assert message.startswith(target)
    assert option.split()[-1] in message


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_file_is_refused_before_any_report_is_removed(kind, refusal):
    Path("mine").write_text(FOREIGN[kind])
    shutil.copy(REPORTS / "run.json", "old")
    assert "mine is not an earlier Aspire Graph report" in refusal("run --json old --junit mine")


@pytest.mark.parametrize("report", EARLIER, ids=lambda file: file.name)
def test_a_report_of_the_first_release_is_removed_before_the_work(report):
    shutil.copy(report, "old")
    clear_reports({"json": Path("old")})
    assert not Path("old").exists()


def test_todays_reports_are_recognised():
    run = open_run(STORED / "run")
    search = shutil.copytree(STORED / "search", Path("search"))
    pages = []
    for folder in (run.folder, search):
        write_html(folder, Path("page.html"))
        pages.append(Path("page.html").read_text())
    for text in (*(write(run.result) for write in FORMATS.values()), *pages):
        Path("report").write_text(text)
        assert is_report(Path("report")), text[:200]


@pytest.mark.parametrize(
    "words",
    [
        "run --json new --junit ./new",
        "run --json old/results.json --sarif link",
        "run --baseline link --json old/results.json",
        "run --baseline old --json old/results.json",
        "run --baseline . --json old/results.json",
        "rejudge --from old --json link",
        "report link -o link",
        "run --json new --out new/deeper",
        "search --json new --memory new",
        "shrink --json new --save new",
        "scan --json new --csv new",
    ],
)
def test_one_file_cannot_have_two_uses(words, refusal):
    Path("old").mkdir()
    shutil.copy(REPORTS / "run.json", "old/results.json")
    Path("link").symlink_to("old/results.json")
    assert " is both " in refusal(words)


def test_a_runs_own_result_is_kept(refusal):
    shutil.copytree(STORED / "run", ".aspire/runs/1")
    Path(".aspire/runs/1/sources.json").write_text("{}")
    assert "stored result" in refusal("rejudge --json .aspire/runs/1/results.json")


def test_another_programs_database_is_not_taken_for_memory(refusal):
    with closing(sqlite3.connect("shop.db")) as database:
        database.execute("CREATE TABLE orders (id)")
    assert "not a memory file" in refusal("search --memory shop.db")
    shutil.copy(STORED / "search" / "memory.sqlite", "ours.db")
    assert "memory" not in refusal("search missing.yaml --memory ours.db")


def written(name, file):
    clear_reports({name: Path(file)})
    write_report(name, Path(file), "report\n")


def test_an_empty_file_a_new_folder_and_a_link_to_a_report_are_written():
    Path("empty").touch()
    shutil.copy(REPORTS / "run.xml", "old")
    Path("link").symlink_to("old")
    for file, target in (("empty", "empty"), ("new/report", "new/report"), ("link", "old")):
        written("junit", file)
        assert Path(target).read_text() == "report\n"
    assert Path("link").is_symlink()


def test_a_file_that_appears_during_the_work_is_kept():
    clear_reports({"json": Path("new")})
    Path("new").write_text("mine")
    with pytest.raises(UsageError, match="not an earlier"):
        write_report("json", Path("new"), "report\n")
    assert Path("new").read_text() == "mine"


def test_a_pipe_and_a_redirected_stdout_are_added_to(capfd):
    reading, writing = os.pipe()
    written("json", f"/dev/fd/{writing}")
    os.close(writing)
    with open(reading) as pipe:
        assert pipe.read() == "report\n"
    os.write(1, b"before\n")
    written("json", "/dev/stdout")
    os.write(1, b"after\n")
    assert capfd.readouterr().out == "before\nreport\nafter\n"


def test_a_descriptor_that_is_open_for_reading_is_refused(refusal):
    with open("aspire.yaml") as suite:
        assert "cannot be written" in refusal(f"run --json /dev/fd/{suite.fileno()}")


def test_githubs_step_summary_is_added_to(monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    Path("summary").write_text("# Build\n")
    written("markdown", "summary")
    assert Path("summary").read_text() == "# Build\nreport\n"
