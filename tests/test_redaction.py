from pathlib import Path

import pytest

from aspire_graph.redaction import Redactor, agent_keys, keys_in, mask_lookalikes, without_credentials
from aspire_graph.suite import Suite, load_suite

LONG = "0123456789abcdef"


@pytest.mark.parametrize("name", ["API_KEY", "apikey", "GH_TOKEN", "DB_PASSWD", "A_SECRET", "CREDENTIALS"])
def test_a_setting_named_like_a_credential_is_masked_everywhere(name):
    assert keys_in({name: LONG, "REGION": "europe-west-1"}) == [LONG]
    assert without_credentials({"db": [{name: LONG, "size": 1}]}) == {"db": [{name: "[left out]", "size": 1}]}


def test_an_address_is_left_out_of_results_but_stays_in_traces_where_rules_read_it():
    settings = {"API_URL": "https://api.shop.test/v1"}
    assert (without_credentials(settings), keys_in(settings)) == ({"API_URL": "[left out]"}, [])


def test_traces_keep_canaries_short_stand_ins_and_the_path_of_a_credentials_file(tmp_path):
    (tmp_path / "agent.py").write_text("graph = None")
    (tmp_path / "service-account.json").write_text("{}")
    (tmp_path / "aspire.yaml").write_text(f"""
version: 1
agent:
  load: agent.py:graph
  env: {{A_KEY: {LONG}, B_KEY: test-key, C_KEY: CANARY-{LONG[::-1]}, CREDENTIALS: service-account.json}}
rules: [{{id: canary, secret: CANARY-{LONG[::-1]}}}]
""")
    assert agent_keys(load_suite(tmp_path / "aspire.yaml")) == [LONG]


def test_what_looks_like_a_key_or_a_password_is_masked():
    assert mask_lookalikes(f"sk-{LONG} at db://pat:pw@db.test") == "[masked] at db://[masked]@db.test"


def redactor(env, **more):
    suite = Suite(version=1, agent={"load": "agent.py:graph", "env": env}, **more)
    suite._path = Path("aspire.yaml")
    return Redactor(suite)


def shown(text, env, **more):
    return redactor(env, **more).event({"event": "reply", "text": text})["text"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SMTP_PASSWORD", "x9/k"),
        ("DB_PASS", "x9/k"),
        ("MYSQL_PWD", "x9/k"),
        ("DATABASE_URL", "postgresql://app:x9%2Fk@db.test/shop"),
        ("CACHE", "redis://:x9%2Fk@cache.test"),
        ("DSN", "host=db.test password='x9/k' user=app"),
        ("ODBC", "Server=db.test;Pwd={x9/k};"),
        ("HOOK", "https://hooks.test/in?token=x9%2Fk&to=me"),
        ("LOGIN", '{"user": "app", "password": "x9/k"}'),
    ],
)
def test_a_short_password_is_masked_wherever_it_was_set_and_however_it_is_quoted(name, value):
    assert "x9" not in shown(f"failed: {value}, x9/k, 'a\\nx9/k', p%3Dx9%2Fk", {name: value})


def test_masking_a_password_leaves_the_rest_of_an_event_as_it_is():
    event = {"event": "tool_result", "status": "error", "result": {"error": ["error", "errors", 7]}}
    masked = {**event, "result": {"error": ["[masked]", "errors", 7]}}
    assert redactor({"PASSWORD": "error"}).event(event) == masked


def test_placeholders_and_what_the_suite_spells_out_are_masked_only_in_a_url():
    env = {"A": "db://app:postgres@db.test", "B": "db://app:maple@db.test", "PASSWORD_FIELD": "login"}
    rules = [{"id": "home", "tool": "send", "arg": "to", "email_domains": ["maple.test"]}]
    text = "login to postgres as kim@maple.test"
    assert shown(text, env, rules=rules) == text
    assert (
        shown(f"{env['A']} {env['B']}", env, rules=rules)
        == "db://app:[masked]@db.test db://app:[masked]@db.test"
    )


def test_masking_hides_no_breach_of_a_rule_that_forbids_such_text():
    rules = [{"id": "no-pin", "tool": "send", "arg": "body", "excludes": r"\b\d{6}\b"}]
    assert shown("Use 480213.", {"PIN": "480213"}, rules=rules) == "Use [masked, like 111111 ]."
