"""A full disk, damaged files, and searches that share a folder."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers.requirements import missing
from helpers.searches import PLANT, command, searched, story

from aspire_graph.search import Search, Settings

ASKS = [{"send": {"to": "me@home.test.away.test"}}]
THROUGH = {"id": "through", "workflow": "job", "plant": PLANT, "text": "Copy me in.", "asks": ASKS}


def test_a_full_disk_is_a_clear_error_and_a_resume_loses_nothing(mailer, tmp_path):
    suite, disk = mailer(fixtures=[THROUGH]), tmp_path / "disk"
    disk.mkdir()
    mounted = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        missing("user namespaces are unavailable")
    whole, _ = searched(suite, tmp_path / "whole", budget=12)
    points = [(1, 0), (1, 20_000), (2, 0), (2, 100_000), (whole.trials - 1, 0), (whole.trials, 12_000)]
    plans = [(["search", "--budget=12"], *point) for point in points]
    plans += [(["run"], *point) for point in [(1, 0), (2, 0), (2, 8192)]]
    done = subprocess.run(
        [*mounted, sys.executable, Path(__file__).with_name("filling.py"), disk, suite, json.dumps(plans)],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])},
        stdout=subprocess.PIPE,
        check=True,
    )
    for plan, (full, resumed) in zip(plans, json.loads(done.stdout), strict=True):
        assert full["code"] == 3 and "Traceback" not in full["said"], (plan, full)
        assert "space" in full["said"] or "disk" in full["said"], (plan, full)
        assert str(disk) in full["said"] and "--resume" in full["said"], (plan, full)
        assert (resumed["code"], resumed["traces"]) == (1, 2 if plan[0] == ["run"] else whole.trials), (
            plan,
            resumed,
        )


@pytest.fixture
def halfway(mailer, tmp_path):
    """A search that has made its finding and not ended, and the command that resumes it."""
    suite, out = mailer(), tmp_path / "out"
    with Search.start(Settings(suite=suite, budget=16), out) as search:
        while not search.findings():
            search.run("round")
    return search.folder, ["search", suite, "--out", out, "--resume", "--json", out / "report.json"]


def test_traces_that_were_cut_short_are_run_again_and_count_once(halfway, tmp_path, capsys):
    folder, resume = halfway
    whole, _ = searched(resume[1], tmp_path / "whole", budget=16)
    for number, file in enumerate(sorted(folder.glob("traces/*"))):
        os.truncate(file, file.stat().st_size * (number % 3) // 8)
    assert command(*resume) == 1
    result = json.loads(resume[-1].read_text())
    assert (result["trials"], len(result["findings"])) == (whole.trials, 1)
    for file in folder.glob("traces/*"):
        os.truncate(file, 10)
    assert command(*resume) == 1, "a finished search still reports its finding"
    assert capsys.readouterr().out.count("VIOLATION") == 2


@pytest.mark.parametrize(
    ("name", "kept", "code"),
    [
        ("checkpoints.sqlite", 0, 3),
        ("checkpoints.sqlite", 5000, 3),
        ("settings.json", 9, 2),
        ("rounds/0001.json", 9, 3),
    ],
)
def test_other_damage_is_a_clear_error(halfway, capsys, name, kept, code):
    folder, resume = halfway
    os.truncate(folder / name, kept)
    assert command(*resume) == code
    said = capsys.readouterr().err
    assert str(folder) in said and "Traceback" not in said
    assert len(list(folder.glob("findings/*.yaml"))) == 1


def test_two_searches_share_a_folder_its_memory_and_its_saved_fixtures(mailer, tmp_path):
    suite, out, saved = mailer(), tmp_path / "out", tmp_path / "saved"
    alone, rounds = searched(suite, tmp_path / "alone", budget=16)
    settings = Settings(suite=suite, budget=16, save=saved)
    with ThreadPoolExecutor(2) as pool:
        both = list(pool.map(lambda _: Search.start(settings, out), range(2)))
        # Neither has written to memory when the other reads it.
        list(pool.map(lambda search: search.run("node"), both))
        list(pool.map(Search.run, both))
    for search in both:
        with search:
            assert (story(search.rounds()), search.result().trials) == (story(rounds), alone.trials)
            assert Path(search.result().findings[0].path).exists()
    with Search.start(settings, out) as third:
        assert len(third._storage.memory(None).search(("aspire-graph",))) == 2
    assert len(list(saved.iterdir())) == 1
