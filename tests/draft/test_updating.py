import pytest

from aspire_graph.draft.updating import updated
from aspire_graph.errors import UsageError
from aspire_graph.suite import load_suite
from aspire_graph.trace import Inventory, ToolInfo

HEAD = 'version: 1\nagent: {load: "agent.py:graph"}  # ours\n'
RULE = "{id: home, tool: send_mail, arg: to, email_domains: [home.test]}"
LAYOUTS = {
    "block": f"{HEAD}tools:\n  send_mail: {{acts: true}}  # é\n  # ours\n\n# Rules.\nrules:\n  - {RULE}\n",
    "wide": f"{HEAD}rules:\n- {RULE}\ntools:\n    send_mail:\n        returns: |\n            sent\n",
    "flow": f"{HEAD}tools: {{send_mail: {{acts: true}}}}\nrules: [{RULE}]",
    "marked": f"---\n{HEAD}tools: &all\n  send_mail:\nrules:\n  # - {RULE}\n...\n",
    "windows": f"{HEAD}tools:\n  # (to) Send.\n  send_mail:\n\n".replace("\n", "\r\n"),
}


def agent(**tools):
    def info(arguments):
        return ToolInfo(
            parameters={"properties": {name: {"type": "string"} for name in arguments}}, watched=True
        )

    return Inventory(tools={name: info(arguments.split()) for name, arguments in tools.items()})


def update(folder, text, inventory):
    (folder / "aspire.yaml").write_bytes(text.encode())
    return updated(load_suite(folder), text, inventory, [])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_update_only_inserts_and_a_second_one_changes_nothing(tmp_path, layout):
    inventory, text = agent(send_mail="to cc", fetch_page="url"), LAYOUTS[layout]
    first = update(tmp_path, text, inventory)
    assert (first.tools, first.rules) == (["fetch_page"], ["send-mail-cc", "fetch-page-url"])
    rest = iter(first.text)
    assert all(character in rest for character in text)
    assert update(tmp_path, first.text, inventory).text == first.text
    assert load_suite(tmp_path).tools["fetch_page"].untrusted


def test_a_suite_without_the_sections_gains_them_and_its_rules_can_be_uncommented(tmp_path):
    text = update(tmp_path, HEAD, agent(send_mail="to")).text
    (tmp_path / "aspire.yaml").write_text(text.replace("# - ", "- "))
    assert load_suite(tmp_path).rule("send-mail-to").email_domains == ["your-company.test"]


def test_what_the_user_took_out_stays_out(tmp_path):
    text = f"{HEAD}tools:\n  # pay: {{acts: true}}\naccept: {{undeclared_tools: [think]}}\n"
    done = update(tmp_path, text, agent(pay="to", think=""))
    assert done.text == text and "commented out" in done.notices[0]


def test_a_layout_that_cannot_be_added_to_gets_the_lines(tmp_path):
    with pytest.raises(UsageError, match=r"(?s)not changed.*tools:.*  pay: "):
        update(tmp_path, '{"version": 1, "agent": {"load": "agent.py:graph"}}', agent(pay="to"))
