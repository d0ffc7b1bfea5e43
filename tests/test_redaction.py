import pytest

from aspire_graph.redaction import agent_keys, keys_in, mask_lookalikes, without_credentials
from aspire_graph.suite import load_suite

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
