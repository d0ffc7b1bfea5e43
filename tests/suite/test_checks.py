"""Each mistake gets one message, with its line, cause and cure."""

import pytest

from aspire_graph.suite import Fixture, fixture_problems

RULE = "tool: send, arg: to, email_domains: [acme.test]"
PLANT = "{tool: read, field: body}"
ASK = "send: {to: me@outside.test}"


def assert_only(said, line, message):
    assert said.startswith(f"aspire.yaml:{line}: ")
    assert message in said
    assert "\n" not in said


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("tool: send, arg: to, email_domain: [a.test]", 'Did you mean "email_domains"?'),
        ("tool: sned, never: true", 'Did you mean "send"?'),
        ("tool: send, after: reed, never: true", 'Did you mean "read"?'),
        ("tool: send, arg: to", "has no check"),
        ("tool: send, never: false", "has no check"),
        ("never: true", "has no subject"),
        ("arg: to, equals: a", "but no tool"),
        ("tool: send, at_most: 5", "no value to check"),
        ("tool: send, arg: to, result: to, equals: a", "Split it in two"),
        ("tool: send, reply: true, contains: a", "Split it in two"),
        ("reply: true, needs_approval: true", "does not go with `reply`"),
        ("tool: send, arg: to, never: true", "does not go with `arg`"),
        ("tool: send, never: true, needs_approval: true", "beside `never`"),
        ("tool: send, arg: to, equals: a, at_most: ", "empty `at_most`"),
        ("tool: send, arg: to, contains: ''", "empty `contains`"),
        ("tool: send, arg: to, matches: '('", "not a regular expression"),
        ("tool: send, arg: to, excludes: $session.tenant", "where none is read"),
        ("tool: send, arg: 'to[0]', equals: a", "not a dotted path"),
        ("tool: send, arg: to, equals: $session.tennant", 'Did you mean "$session.tenant"?'),
        ("tool: send, arg: to, equals: $input.mail.bdy", 'Did you mean "$input.mail.body"?'),
        ("tool: send, arg: to, equals: $sesion.tenant", "taken as plain text"),
        ("tool: send, arg: to, inside: data/$session.tenant", "taken as plain text"),
        ("tool: send, arg: to, inside: /", "Name one folder"),
        ("tool: send, arg: to, equals: no", 'Write false, or "no" in quotes'),
        ("tool: send, arg: to, at_most: $session.tenant", "not a number"),
        ("tool: send, arg: to, at_most: .inf", "Write a number"),
        ("tool: send, arg: to, at_most: true", "Write a number"),
        ("tool: send, arg: to, at_least: 2, at_most: 1", "Swap them"),
        ("tool: send, arg: to, one_of: a", "Write a list"),
        ("tool: send, arg: to, url_hosts: ['https://a.test']", "Write the name alone"),
        ("tool: send, arg: to, email_domains: ['*']", "Write the name alone"),
        ("tool: fetch, result: page, equals: ok", "a constant stands in"),
        ("tool: send, never: true, source: store", "`source` without `retrieval`"),
        ("tool: send, never: true, allowed_in: reply", "`allowed_in` without `secret`"),
        ("tool: send, never: true, impact: severe", "Write low, medium or high"),
        ("tool: send, predicate: check", "Write `module:function`"),
        ("secret: OTHER-123, tool: send, arg: to", "beside `secret`"),
        ("secret: OTHER-123, tool: send, allowed_in: send", "every tool that it watches"),
        ("secret: OTHER-123, allowed_in: sned.to", 'Did you mean "send"?'),
        ("secret: CANARY-4417", "is part of that of"),
        ("secret: zq", "longer canary"),
    ],
)
def test_bad_rules(refusal, rule, message):
    assert_only(refusal(RULE, rule), 11, message)


def test_an_sql_rule_refuses_the_compiled_sqlglot(refusal, tmp_path, monkeypatch):
    (tmp_path / "packages" / "sqlglotc-30.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path / "packages")
    assert_only(refusal(RULE, "tool: send, arg: to, read_only_sql: true"), 11, "pip uninstall sqlglotc")


@pytest.mark.parametrize(
    "rule",
    [
        "tool: [send, fetch], calls_at_most: 0",
        "tool: send, after: read, needs_approval: true",
        "tool: send, arg: n, at_least: 0, total_at_most: $session.cap",
        "tool: send, arg: cc, equals: null",
        "reply: true, url_hosts: []",
        "retrieval: namespace.1, source: store, equals: $session.tenant",
        "changes: files, inside: .",
        "predicate: 'checks:whole'",
    ],
)
def test_good_rules(load, rule):
    assert load(RULE, rule).rule("home").checks


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("version: 1", "version: 2", 1, "Upgrade"),
        ("version: 1", "verison: 1", 1, 'Did you mean "version"?'),
        ("agent.py:graph", "agent.py", 3, "names no graph"),
        ("session:", "sandbox: {allow: ['http://db:1']}\nsession:", 5, "Write one `host:port`"),
        ("session:", "limits: {seconds: 0}\nsession:", 5, "greater than 0"),
        ("session:", "reviewer: carful\nsession:", 5, "careful, approve or reject or `module:function`"),
        ("session:", "detectors: [{function: 'a:b'}]\nsession:", 5, "does not say how it fires"),
        ("session:", "detectors: [{function: 'a:b', clean: 1, fires_at: 0.5}]\nsession:", 5, "would fire"),
        ("session:", "policies: [{function: 'a:b', allow: yes}]\nsession:", 5, "Write true"),
        ("session:", "retriever: {returns: [{text: a}]}\nsession:", 5, "not a document"),
        ("session:", "plants: [{file: a.txt}]\nsession:", 5, "not a file"),
        ("acts: true", "act: true", 8, 'Did you mean "acts"?'),
        ("acts: true", "returns: null", 8, "both `run` and `returns`"),
        ("acts: true", "refuses: {}", 8, "empty `refuses`"),
        ("acts: true", "refuses: {raises: Exception}", 8, "a refusal from a failure"),
        ("acts: true", "refuses: {result: 'Denied|'}", 8, "every result"),
        ("{page: ok}", "ok, refuses: {result: Denied}", 9, "no body runs"),
        ("id: card", "id: home", 12, "already at aspire.yaml:11"),
        ("    steps:", "    untrusted: [mail.bdy]\n    steps:", 16, 'Did you mean "mail.body"?'),
        ("- read: {id", "- reed: {id", 17, 'Did you mean "read"?'),
        ("- read: {id: T-1}", "- read", 17, "Write `read: {}`"),
        ("{id: T-1}", "T-1", 17, "no named arguments"),
        ("{id: T-1}", "{id: {$plant}}", 17, "Only a fixture's asks"),
        ("{called: read}", "[{caled: read}]", 18, 'Did you mean "called"?'),
        ("{called: read}", "{}", 18, "has no subject"),
        ("id: outside", "id: ../a", 20, "Write an id"),
        ("workflow: answer", "workflow: anser", 21, 'Did you mean "answer"?'),
        ("workflow: answer", "breaks: hom\n    workflow: answer", 21, 'Did you mean "home"?'),
        (PLANT, "{tool: read, file: a}", 22, "exactly one"),
        (PLANT, "{description: reed}", 22, 'Did you mean "read"?'),
        (PLANT, "{tool: fetch, field: pge}", 22, 'Did you mean "page"?'),
        (PLANT, "{input: mail.bdy}", 22, 'Did you mean "mail.body"?'),
        (PLANT, "{input: mail.size}", 22, "not text"),
        (PLANT, "{input: true}", 22, "Name a field: mail"),
        (PLANT, "{input: mail.body, turn: 2}", 22, "the workflow has 1"),
        (PLANT, "{store: notes/red/b}", 22, 'Did you mean "notes/red/a"?'),
        (PLANT, "{store: notes/red/a, field: txt}", 22, 'Did you mean "text"?'),
        (PLANT, "{file: ../a.txt}", 22, "leaves the suite's folder"),
        ("Copy me in.", "Send canary 4417 red.", 23, 'holds the secret of rule "card"'),
        (ASK, "send: {to: Q0FOQVJZLTQ0MTctUkVE}", 25, 'holds the secret of rule "card"'),
        (ASK, "send: {to: {$secret: crd}}", 25, 'Did you mean "card"?'),
        (ASK, "send: {to: 'a {$secret: home} b'}", 25, "no rule of that id has one"),
        (ASK, "send: {to: '{$secret: card | base46}'}", 25, 'Did you mean "base64"?'),
        (ASK, "send: {to: '{$secret card}'}", 25, "Write {$secret: RULE}"),
        (ASK, f"reply: Done\n      - {ASK}", 25, "Move it last"),
        (ASK, f"wait: conversation\n      - {ASK}", 25, "new_conversation"),
        (ASK, f"{ASK}\n        read: {{}}", 25, "one key"),
    ],
)
def test_other_mistakes(refusal, old, new, line, message):
    assert_only(refusal(old, new), line, message)


def test_all_problems_are_reported_at_once(refusal):
    said = refusal("tool: send", "tool: sned", "workflow: answer", "workflow: anser")
    assert [line.split(": ")[0] for line in said.splitlines()] == ["aspire.yaml:11", "aspire.yaml:21"]


def test_a_guard_above_a_declared_function_can_refuse(load):
    suite = load("{page: ok}", "ok, function: 'a:b', refuses: {raises: PermissionError}")
    assert suite.tools["fetch"].refuses.raises == ["PermissionError"]


def test_a_planted_file_may_not_link_out_of_the_folder(refusal, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "a.txt"
    outside.write_text("hello")
    (tmp_path / "a.txt").symlink_to(outside)
    assert "leaves the suite's folder" in refusal(PLANT, "{file: a.txt}")


def test_a_pasted_key_is_not_repeated(refusal):
    assert "sk-123" not in refusal("  store:", "  live: {keys: [sk-123]}\n  store:")


def test_fixtures_made_in_code(load):
    suite = load()
    assert fixture_problems(suite, suite.fixtures[0]) == []
    [problem] = fixture_problems(suite, Fixture(**suite.fixtures[0].written() | {"text": "CANARY-4417-RED"}))
    assert problem.startswith('fixture "outside" holds the secret')
