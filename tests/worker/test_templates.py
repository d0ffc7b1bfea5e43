"""The texts that the agent's code pastes values into."""

import ast

import pytest

from aspire_graph.worker.own_code.templates import templates_in


@pytest.mark.parametrize(
    "source",
    [
        "f\"to={to}&role={row['role']}\"",
        '"to=" + to + "&role=" + str(user.role)',
        '"to={to}&role={role}".format(**given)',
        '"to=%(to)s&role=%(role)s" % given',
        'post("&".join([f"to={to.strip()}", f"role={role}"]))',
    ],
)
def test_each_way_of_pasting_gives_the_same_template(source):
    assert list(templates_in(ast.parse(source))) == [["to=", "to", "&role=", "role", ""]]


@pytest.mark.parametrize("source", ['f"Sent to {to}."', "total + amount", '"role=viewer"'])
def test_a_message_a_sum_and_a_fixed_text_are_no_templates(source):
    assert list(templates_in(ast.parse(source))) == []


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ('f"https://{user}:hunter@pay.test/hooks/private?to={to}"', [["to=", "to", ""]]),
        ('f"https://pay.test/hooks/private/{to}|now"', []),
        ('f"sid=a81f0c33&n=5&role=viewer&to={to}"', [["sid=x&n=5&role=viewer&to=", "to", ""]]),
        (r'f"Session-Id: ab_cd.ef\nTo: {to}"', [["Session-Id: x\nTo: ", "to", ""]]),
    ],
)
def test_a_template_keeps_no_value_that_could_be_a_credential(source, kept):
    assert list(templates_in(ast.parse(source))) == kept
