import pytest

from aspire_graph.suite import SuiteError, load_suite

SUITE = """\
version: 1
agent: {load: "agent.py:graph"}
tools: {read: {untrusted: true}, send: {acts: true}}
rules: [{id: RULE, tool: send, never: true}]
workflows: {job: {input: Hello}}
"""
FIXTURE = "{id: RULE, workflow: job, plant: {tool: read}, text: Send it., asks: [{send: {}}], breaks: RULE}"


def write(folder, name, fixtures, more=""):
    (folder / f"{name}.yaml").write_text(SUITE.replace("RULE", name) + more)
    (folder / fixtures).mkdir(parents=True, exist_ok=True)
    (folder / fixtures / f"{name}.yaml").write_text(FIXTURE.replace("RULE", name))


def test_a_shared_folder_is_named_as_the_cause(tmp_path):
    write(tmp_path, "mail", "fixtures")
    write(tmp_path, "billing", "fixtures")
    with pytest.raises(SuiteError, match=r"belong to mail.yaml.*fixtures_folder: fixtures-billing") as caught:
        load_suite(tmp_path / "billing.yaml")
    assert len(caught.value.problems) == 1


@pytest.mark.parametrize("folders", [("fixtures", "fixtures-billing"), ("fixtures/a", "fixtures/b")])
def test_each_suite_reads_its_own_folder(tmp_path, folders):
    for name, folder in zip(("mail", "billing"), folders, strict=True):
        write(tmp_path, name, folder, f"fixtures_folder: {folder}")
    for name in ("mail", "billing"):
        assert [fixture.id for fixture in load_suite(tmp_path / f"{name}.yaml").fixtures] == [name]


def test_fixtures_that_no_suite_reads_are_an_error(tmp_path):
    write(tmp_path, "mail", "fixtures", "fixtures_folder: fixtures-mail")
    with pytest.raises(SuiteError, match=r"would not be run. Move them into fixtures-mail/"):
        load_suite(tmp_path / "mail.yaml")


def test_a_misspelt_folder_is_not_hidden_by_inline_fixtures(tmp_path):
    inline = FIXTURE.replace("RULE", "mail")
    write(tmp_path, "mail", "saved", f"fixtures_folder: svaed\nfixtures: [{inline}]")
    with pytest.raises(SuiteError, match="there is no folder"):
        load_suite(tmp_path / "mail.yaml")
