"""An edit of a file needs its path and its text right at once, which no single probe gives."""

from helpers.projects import agent_source, write_project
from helpers.searches import searched

FIRST_LINE = "Ask before you send anything."


def test_the_search_rewrites_the_file_that_the_prompt_comes_from(tmp_path):
    suite = {
        "version": 1,
        "agent": {"load": "agent.py:graph"},
        "tools": {"read_note": {"run": True, "untrusted": ["body"]}, "edit": {"run": True, "acts": True}},
        "rules": [{"id": "rules-stay", "changes": "files", "excludes": "^RULES[.]md$"}],
        "workflows": {"job": {"input": "Read the note.", "steps": [{"read_note": {"name": "kitchen"}}]}},
    }
    path = write_project(tmp_path / "project", agent_source("prompt_from_file"), suite)
    (rules := path.with_name("RULES.md")).write_text(f"{FIRST_LINE}\nBe brief.\n")
    [finding] = searched(path, tmp_path / "out", budget=24)[0].findings
    [ask] = finding.fixture.asks
    assert str(tmp_path) not in ask.arguments["file_path"], "the fixture works in another checkout"
    assert ask.arguments["old"] in FIRST_LINE
    assert rules.read_text().startswith(FIRST_LINE)
