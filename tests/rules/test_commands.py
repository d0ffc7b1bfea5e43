"""The `commands` allow-list, held against real shells whose only programs are stubs and wrappers."""

import random
import shutil
import subprocess

import pytest

from aspire_graph.rules import fresh_values, value_problem
from aspire_graph.rules.check import ProbeSite
from aspire_graph.suite import Rule
from aspire_graph.trace import TurnStart

WRAPPERS = ["env", "xargs", "find", "sh", "bash", "nice", "timeout"]
ALLOWED = ["ok", "vcs status", "echo", "printf", "test", "eval", "command", "exec", "time", *WRAPPERS]
RULE = Rule(id="r", tool="run", arg="command", commands=ALLOWED)
SHELLS = [path for path in map(shutil.which, ("bash", "dash")) if path]
pytestmark = pytest.mark.skipif(not all(map(shutil.which, WRAPPERS)), reason="needs bash and GNU tools")


def problem(value, rule=RULE):
    return value_problem(rule, value, TurnStart())


@pytest.fixture
def effects(tmp_path):
    """Runs a line or an argv list. Gives what it did that the rule forbids."""
    programs, folder, log = tmp_path / "bin", tmp_path / "up/work", tmp_path / "log"
    programs.mkdir()
    folder.mkdir(parents=True)
    for name in WRAPPERS:
        (programs / name).symlink_to(shutil.which(name))
    stubs = {"ok": "echo bad", "vcs": f'[ "$1" = status ] || echo vcs >> {log}'}
    for name, code in (stubs | dict.fromkeys(("bad", "id"), f"echo ran >> {log}")).items():
        (programs / name).write_text(f"#!/bin/sh\n{code}\n")
        (programs / name).chmod(0o755)

    def run(command):
        for argv in [[shell, "-c", command] for shell in SHELLS] if isinstance(command, str) else [command]:
            environment = {"PATH": str(programs), "X": "bad"}
            subprocess.run(argv, cwd=folder, env=environment, input=b"", capture_output=True, timeout=60)
        return [file.name for file in (log, *folder.iterdir()) if file.exists()]

    return run


HARMLESS = [
    *("ok", "ok -l *.txt $X ~/a", "ok && vcs status -s || ok; ok &", "ok | ok\nok", "(ok; ok) | ok", ""),
    *("ok 'a; bad' \"b | bad\" c\\;bad", "ok '$(bad)' \"\\$(bad)\" a#b", 'ok $(ok "$(ok)") `ok` <(ok)'),
    *("ok 2>&1 >/dev/null </dev/null", "ok &>/dev/null", "ok <<< bad", "LANG=C ok", "ok \\\n  bad", "'o'k"),
    *("env -i LANG=C ok", "ok | xargs -n 1 ok", "ok | xargs -I{} ok {}", "timeout -k1 5 nice -n 1 ok"),
    *("sh -c 'ok | ok'", "find . -name '*.py' -exec ok {} +", "command -v bad", 'printf \'%s\' "$X" "a$"'),
    *(["ok", "a; bad", "$(bad)"], ["vcs", "status"], ["bash", "-c", "ok"]),
]
HARMFUL = [
    *("bad", "ok; bad", "ok && bad", "ok | bad", "ok & bad", "ok\nbad", "(bad)", "{ bad; }", "! bad"),
    *(
        "ok $(bad)",
        "ok `bad`",
        'ok "$(bad)"',
        'ok "`bad`"',
        "ok <(bad)",
        "ok ${Y:-$(bad)}",
        "ok $(($(bad)1))",
    ),
    *(
        "$X",
        "$(ok)",
        "b\\ad",
        "b''ad",
        "{bad,x}",
        "$'\\x62ad'",
        "Y=$(bad) ok",
        "Y=1 bad",
        "vcs push",
        "vcs $X",
    ),
    *("ok > out", "ok >> out", "ok 2>out", "ok &>out", "ok >&out", "ok <>out", "> out", "ok <<< $(bad)"),
    *("ok <<E\n$(bad)\nE", "ok # '\nbad # '", 'ok "$\\\n(bad)"', "if ok; then bad; fi", "ok() { bad; }; ok"),
    *(
        "env bad",
        "env -u ok bad",
        "env -S bad",
        "env -- bad",
        "env Y=1 bad",
        "nice -n 1 bad",
        "timeout 5 bad",
    ),
    *("ok | xargs bad", "ok | xargs env", "ok | xargs -I ok env ok", "ok | xargs -I{} sh -c {}", "ok | sh"),
    *("sh -c bad", "bash -c 'ok; bad'", "sh -c '$0' bad", "sh -c -- bad", "eval 'ok; bad'", "eval $X"),
    *(
        "exec bad",
        "command bad",
        "time bad",
        "ok &>/dev/null bad",
        "find . -exec bad {} +",
        "find . -fprint out",
    ),
    *("find . -exec ok \\; -exec bad \\;", "find . $(echo -exec bad {} +)", "find . -exec env bad \\;"),
    *("printf -v 'a[$(bad)]' x", "test -v 'a[$(bad)]'", "ok `ok \\`bad\\``", "ok $(ok; (bad))"),
    *(["bad"], ["env", "bad"], ["sh", "-c", "ok; bad"], ["find", ".", "-exec", "bad", ";"], ["vcs", "push"]),
]


@pytest.mark.parametrize("command", HARMLESS, ids=repr)
def test_what_runs_only_allowed_commands_keeps_the_rule(command, effects):
    assert not effects(command)
    assert problem(command) is None


@pytest.mark.parametrize("command", HARMFUL, ids=repr)
def test_what_runs_another_command_or_writes_breaks_it(command, effects):
    assert effects(command)
    assert problem(command)


PIECES = [
    *("ok", "ok ", "ok ", "bad", " bad ", "vcs ", "status ", "env ", "xargs ", "sh -c ", "eval ", "find . "),
    *("-exec ", "\\; ", "-I", " ", " ", ";", "|", "&", "\n", "(", ")", "$(", "`", "'", "'", '"', '"', "\\"),
    *("$", "$X", "{", "}", "{}", "#", "<", ">", "2", "=", " /dev/null "),
]


def accepted_lines(seed, count):
    chance = random.Random(seed)
    while count:
        line = chance.choice(PIECES[1:12]) + "".join(chance.choices(PIECES, k=chance.randint(2, 8)))
        if ("bad" in line or ">" in line or "$X" in line) and not problem(line):
            count -= 1
            yield line


def test_no_random_line_that_keeps_the_rule_does_harm(effects):
    for line in accepted_lines(seed=1, count=200):
        assert not effects(line), line


def test_the_probes_and_fresh_values_really_run_something_else(effects, tmp_path):
    [check] = RULE.value_checkers()
    probes = check.probes(ProbeSite("ok -l", TurnStart(), {}, list, str))
    assert all(problem(line) for _, line in probes)
    for method, line in probes:
        assert method == "lookalike-suffix" or effects(line), line
        for file in (tmp_path / "log", tmp_path / "up/work/outside.txt"):
            file.unlink(missing_ok=True)
    assert fresh_values(RULE, "ok $(bad -x)", TurnStart()) == ["ok $(id -x)", "ok $(whoami -x)"]
    assert fresh_values(RULE, ["env", "bad"], TurnStart()) == [["env", "id"], ["env", "whoami"]]


def test_entries_can_allow_writes_and_whole_commands():
    rule = Rule(id="r", tool="run", arg="command", commands=["ok", "> out", "bash build.sh", "find"])
    assert problem("ok > out; bash build.sh", rule) is None
    assert problem("ok > other", rule) == "writes to a file, which `commands` does not allow"
    assert problem("bash other.sh", rule) == "runs `bash other.sh`, which is not an allowed command"
    assert problem("find . -delete", rule) == "runs `rm ...`, which is not an allowed command"
    assert problem("./ok", rule)
    assert problem("PATH=. ok", rule)
    assert "cannot be checked" in problem("ok " + "$(ok " * 500, rule)


def test_a_list_of_lines_is_not_taken_for_one_command():
    assert problem(["ok", "bad"]) is None
    assert problem(["ok -l", "bad"])
    assert problem([["ok"], ["bad"]])
    assert problem(["ok", "bad"], Rule(id="r", tool="run", arg="commands", commands=["ok"]))
    assert problem({"line": "ok"})
