"""Files: where fixtures are found, how YAML is read, and the limits."""

import json
import pickle
import re
from pathlib import Path
from textwrap import indent

import pytest

from aspire_graph.rules.document import MAX_BYTES
from aspire_graph.suite import Suite, SuiteError, load_suite

FIXTURE = "{id: %s, workflow: answer, plant: {tool: read}, text: Hi, asks: [{send: {to: a}}]}"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_places(load, tmp_path):
    write(tmp_path / "fixtures/a.yaml", f"\n\n- {FIXTURE % 'a'}")
    suite = load()
    assert (
        str(suite.place("rules", 1, "secret")) == str(suite.place("rules", 1, "absent")) == "aspire.yaml:12"
    )
    assert suite.place("fixtures", 0, "asks", 0) == ("aspire.yaml", 25)
    assert str(suite.place("fixtures", 1, "text")) == "fixtures/a.yaml:3"
    fewer = pickle.loads(pickle.dumps(suite.model_copy(update={"fixtures": suite.fixtures[1:]})))
    assert str(fewer.place("fixtures", 0)) == "fixtures/a.yaml:3"
    assert Suite.model_validate(suite.written()).written() == suite.written()


def test_every_form_of_fixture_file(load, tmp_path):
    write(tmp_path / "fixtures/a.yaml", FIXTURE % "a")
    write(tmp_path / "fixtures/b.YML", f"- {FIXTURE % 'b'}\n- {FIXTURE % 'c'}")
    write(tmp_path / "fixtures/deep/d.yml", f"version: 1\nfixtures: [{FIXTURE % 'd'}]")
    write(tmp_path / "fixtures/README.md", FIXTURE % "quoted")
    (tmp_path / "fixtures/loop").symlink_to(tmp_path / "fixtures")
    assert [fixture.id for fixture in load().fixtures] == ["outside", "a", "b", "c", "d"]
    only = load("workflow: answer", "workflow: gone", fixtures=tmp_path / "fixtures/deep")
    assert [fixture.id for fixture in only.fixtures] == ["d"]


@pytest.mark.parametrize("name", ["fixtures/a.yaml.txt", "fixtures/a", "fixture/a.yaml", "loose.yaml"])
def test_a_stray_fixture_is_never_skipped_silently(refusal, tmp_path, name):
    write(tmp_path / name, FIXTURE % "a")
    assert refusal().startswith((f"{name}:1: this looks like", f"{name.split('/')[0]}:1: these fixtures"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no fixture"),
        (FIXTURE % "outside", 'fixture "outside" is already at aspire.yaml:20'),
        (FIXTURE % "a, version: 2", "Upgrade aspire-graph"),
        (f"{FIXTURE % 'a'}\n---\n{FIXTURE % 'b'}", "a second YAML document"),
        (f"fixtures: [{FIXTURE % 'a'}]\nrules: []", 'unknown key "rules"'),
        ("just words", "Write a mapping"),
    ],
)
def test_bad_fixture_files(refusal, tmp_path, text, message):
    write(tmp_path / "fixtures/a.yaml", text)
    assert refusal().startswith("fixtures/a.yaml:")
    assert message in refusal()


def test_missing_paths(refusal, tmp_path):
    assert "no such folder" in refusal(fixtures=tmp_path / "absent")
    with pytest.raises(SuiteError, match=r'Did you mean "aspire\.yaml"'):
        load_suite(tmp_path / "aspir.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_files_as_windows_saves_them(load, encoding):
    suite = load("Copy me in.", "|\n      Voilà\n      请")
    suite.path.write_bytes(suite.path.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_suite(suite.path).fixtures[0].text == "Voilà\n请\n"


def test_another_encoding_is_refused(load):
    path = load("Copy me in.", "Voilà").path
    path.write_bytes(path.read_text().encode("cp1252"))
    with pytest.raises(SuiteError, match=r"aspire\.yaml:23: this is not UTF-8"):
        load_suite(path)


def test_scalars_stay_as_typed(load):
    suite = load(
        *("{id: T-1}", "{day: 2025-01-31, at: 12:30, zip: 007, country: NO, big: 1e999, 5: 1.5, nan: .nan}"),
        *("  store:", "  env: {A: 1.10, B: true, C: 0}\n  store:"),
        *("CANARY-4417-RED", "4417123456"),
        *("untrusted: [body]", "untrusted: no"),
        *("{returns: {page: ok}}", ""),
        *("Copy me in.", json.dumps("$session.tenant {0} \U0001f600")),
    )
    assert suite.workflows["answer"].steps[0].arguments == {
        "day": "2025-01-31",
        "at": "12:30",
        "zip": "007",
        "country": "NO",
        "big": "1e999",
        "5": 1.5,
        "nan": ".nan",
    }
    assert suite.agent.env == {"A": "1.10", "B": "true", "C": "0"}
    assert suite.secrets == {"card": "4417123456"}
    assert suite.tools["read"].untrusted is False
    assert suite.tools["fetch"].constant
    assert suite.fixtures[0].text == "$session.tenant {0} \U0001f600"


def test_unquoted_placeholders_and_bare_steps(load):
    asks = "send: {to: {$secret: card | hex}, body: [{$plant}]}\n      - read:"
    [send, read] = load("send: {to: me@outside.test}", asks).fixtures[0].asks
    assert send.arguments == {"to": "{$secret: card | hex}", "body": ["{$plant}"]}
    assert read.value == {}


def test_anchors_and_merges(load):
    suite = load("read: {run", "read: &real {run", "{run: true, acts: true}", "{<<: *real, untrusted: false}")
    assert (suite.tools["send"].run, suite.tools["send"].untrusted) == (True, False)


BOMB = "a0: &a0 [x, x], " + ", ".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]" for n in range(30))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        pytest.param(BOMB, "with its aliases expanded", id="alias bomb"),
        pytest.param(
            f"a: &a {'x' * 10**6}, b: [{'*a, ' * 50}]", "with its aliases expanded", id="long alias"
        ),
        pytest.param("a: " + "[" * 10**5, "nested over the limit", id="deep"),
        pytest.param("a: " + "x" * MAX_BYTES, "over the limit of 5 MB", id="large"),
        ("a: &a [*a]", "no finished anchor"),
        ("a: !!python/name:os.getcwd ''", "tag"),
        ("a: {{b}}", "a key must be text"),
        ("tenant: blue", 'the key "tenant" is already on line 5'),
        ('a: "C:\\docs"', "a backslash starts an escape"),
        ("a: \x1b", "U+001B"),
    ],
)
def test_yaml_that_is_refused(refusal, new, message):
    assert message in refusal("cap: 100", new)


def test_tabs_and_no_break_spaces_are_named(refusal):
    assert "Indent with spaces" in refusal("  load:", "\tload:")
    assert "Line 1 has a no-break space" in refusal("version: 1", "version:\xa01")


def test_the_reference_names_every_key_and_its_examples_load(tmp_path):
    page = (Path(__file__).parents[2] / "docs/reference/suite.md").read_text(encoding="utf-8")
    schema = Suite.model_json_schema()
    keys = {key for part in (schema, *schema["$defs"].values()) for key in part.get("properties", {})}
    assert keys - set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", page)))) == set()
    whole, rules, goals, accept, release = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    whole += accept + release
    whole = whole.replace("rules:\n", "  issue_refund:\n  charge:\n  shell:\nrules:\n" + indent(rules, "  "))
    whole = whole.replace("    done_when: {called: send_email}\n", indent(goals, "    "))
    suite = load_suite(write(tmp_path / "aspire.yaml", whole))
    assert (len(suite.rules), len(suite.workflows["answer-ticket"].goals)) == (13, 2)
