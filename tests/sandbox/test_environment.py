"""Which of the user's variables, and which dummies, an agent gets."""

from pathlib import Path

import pytest

from aspire_graph.errors import UsageError
from aspire_graph.sandbox.environment import DUMMY_KEY, environment
from aspire_graph.sandbox.providers import live_variables, secret_values
from aspire_graph.suite.model import Suite

USERS = {
    "AZURE_OPENAI_API_KEY": "azure-key-0123",
    "AZURE_OPENAI_ENDPOINT": "https://shop.test",
    "AZURE_STORAGE_KEY": "storage-key-0123",
    "AZURE_DB_HOST": "db://app:hunter22@db.test",
    "OPENAI_API_VERSION": "2031-01-01",
    "ANTHROPIC_AUTH_TOKEN": "claude-token-0123",
    "AWS_REGION": "eu-west-1",
    "GOOGLE_APPLICATION_CREDENTIALS": "missing.json",
}


@pytest.fixture(autouse=True)
def users_environment(monkeypatch):
    monkeypatch.setattr("os.environ", USERS)


def suite_with(env=None, **live):
    suite = Suite(version=1, agent={"load": "agent.py:graph", "live": live, "env": env or {}})
    suite._path = Path("aspire.yaml")
    return suite


def given(suite, *, live=True):
    return environment(suite, home="", temporary="", live=live_variables(suite) if live else None)


def test_a_live_provider_gets_the_users_settings_and_no_other_key():
    suite = suite_with(keys=["AZURE_OPENAI_API_KEY"])
    passed = {name for name, value in USERS.items() if given(suite).get(name) == value}
    assert passed == {"AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "OPENAI_API_VERSION"}
    assert secret_values(live_variables(suite)) == ["azure-key-0123"]
    assert not set(given(suite, live=False).values()) & set(USERS.values())


def test_the_suites_own_setting_beats_the_users():
    suite = suite_with({"OPENAI_API_VERSION": "1"}, keys=["AZURE_OPENAI_API_KEY"])
    assert given(suite)["OPENAI_API_VERSION"] == "1"


def test_no_dummy_beats_a_real_key():
    assert "ANTHROPIC_API_KEY" not in given(suite_with(keys=["ANTHROPIC_AUTH_TOKEN"]))
    bedrock = given(suite_with(endpoints=["bedrock-runtime.test:443"]))
    assert ("AWS_ACCESS_KEY_ID" in bedrock, bedrock["OPENAI_API_KEY"]) == (False, DUMMY_KEY)
    assert (bedrock["AWS_EC2_METADATA_DISABLED"], bedrock["NO_GCE_CHECK"]) == ("true", "true")


def test_a_key_file_that_is_missing_is_named():
    with pytest.raises(UsageError, match=r"names missing\.json, which cannot be read"):
        given(suite_with(keys=["GOOGLE_APPLICATION_CREDENTIALS"]))
