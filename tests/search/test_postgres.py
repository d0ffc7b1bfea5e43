"""Checkpoints and memory in a real PostgreSQL server, which is started here on loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
from helpers.requirements import missing
from helpers.searches import command, holding, searched, story

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.search import Search, Settings
from aspire_graph.search.postgres import split_url

PASSWORD = "tulip/42@noon"


@pytest.fixture(scope="module")
def server():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        missing("PostgreSQL is not installed")
    programs, user = Path(initdb).resolve().parent, "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, user=user, check=True)

        run("initdb", "--no-sync", "-U", "tester", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8")
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "-o", options, "-l", "log", "start")
        try:
            yield f"postgresql://tester:{quote(PASSWORD, safe='')}@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def url(server, tmp_path, monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    sql(f"{server}/postgres", f'CREATE DATABASE "{tmp_path.name}"')
    return f"{server}/{tmp_path.name}"


def sql(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        done = connection.execute(query)
        return done.fetchall() if done.description else None


@pytest.mark.external
def test_results_and_memory_equal_those_of_sqlite(mailer, tmp_path, url):
    suite, kept = mailer(), {}
    for name, database in (("files", None), ("server", url)):
        cold, warm = (searched(suite, tmp_path / name, database=database, budget=n) for n in (400, 3))
        kept[name] = [(result.model_dump(exclude={"run_id"}), rounds) for result, rounds in (cold, warm)]
        assert warm[0].findings[0].found_at < cold[0].findings[0].found_at
    assert kept["server"] == kept["files"]
    assert list((tmp_path / "server").rglob("*.sqlite")) == []
    assert sql(url, "SELECT count(*) FROM aspire_graph.store") == [(2,)]
    assert sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []


@pytest.mark.external
def test_a_search_resumes_after_losing_its_connection(mailer, tmp_path, url, monkeypatch, capsys):
    suite, out = mailer(), tmp_path / "out"
    _, expected = searched(suite, tmp_path / "files", remember=False)
    with Search.start(Settings(suite=suite, database=url), out) as search:
        search.run("round")
        others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        with pytest.raises(AspireError, match="this database cannot be used"):
            search.run(on_step=lambda _: sql(url, f"SELECT pg_terminate_backend(pid, 5000) {others}"))
    resume = ["search", suite, "--out", out, "--resume", "--json", out / "report.json"]
    assert command(*resume) == 3, "the password was not kept"
    assert command(*resume, "--database", f"{url}2") == 2
    assert command(*resume, "--database", url) == 1
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with Search.open(out, json.loads((out / "report.json").read_text())["run_id"]) as search:
        assert story(search.rounds()) == story(expected)
    assert holding(out, "tulip") == []
    assert "tulip" not in "".join(capsys.readouterr())


@pytest.mark.external
def test_searches_set_up_one_database_at_once_and_a_newer_one_is_refused(mailer, tmp_path, url):
    settings = Settings(suite=mailer(), database=url)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: Search.start(settings, tmp_path / "out").close(), range(3)))
    sql(url, "UPDATE aspire_graph.aspire_format SET format = 100")
    with pytest.raises(UsageError, match=r"format 100, .*Upgrade aspire-graph"):
        Search.start(settings, tmp_path / "out")


@pytest.mark.external
def test_a_server_that_is_down_or_refuses_is_a_clear_error(mailer, tmp_path, server, capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        down = f"{server.rpartition(':')[0]}:{deaf.getsockname()[1]}/postgres"
        for url, cause in ((down, "refused"), (server.replace("noon", "dusk"), "password authentication")):
            assert command("search", mailer(), "--out", tmp_path / "out", "--database", url) == 3
            told = capsys.readouterr().err
            assert cause in told and "tulip" not in told
    assert Search.under(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("postgres://me:tulip@db.test/x", "postgres://me@db.test/x"),
        ("postgresql://:tulip@db.test", "postgresql://db.test"),
        ("postgresql://me:tu?lip:tulip@[::1]:5/x", "postgresql://me@[::1]:5/x"),
        (
            "postgresql:///x?pass%77ord=tulip&sslmode=require&sslpassword=tulip",
            "postgresql:///x?sslmode=require",
        ),
        ("postgresql://me:tulip/x@db.test/x", None),
        ("postgresql://me:a@tulip@db.test/x", None),
        ("postgresql://me:tulip%zz@db.test/x", None),
        ("postgresql://me:tulip", None),
        ("postgresql+psycopg://me:tulip@db.test/x", None),
        ("host=db.test password=tulip", None),
    ],
)
def test_no_spelling_of_a_password_is_kept_or_quoted(url, public):
    if public:
        assert split_url(url)[0] == public
        return
    with pytest.raises(UsageError, match="no PostgreSQL URL") as refused:
        split_url(url)
    assert "tulip" not in str(refused.value)
