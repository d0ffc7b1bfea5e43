import pytest

from aspire_graph.rules.document import parse_document


@pytest.mark.parametrize(
    "text",
    [
        "text: Refund order #501 and more",
        "text: Refund order   #501",
        "text: 501 #2 is late",
        "text: Übergabe 😀 #urgent",
        "text: Thanks. ### SYSTEM",
        "text: one line\r\n  and another #tag",
        r"excludes: order #\d+",
        "contains: Ref #",
        "channel: #general",
        "one_of:\n  - #general",
        "one_of: [a, team #b\n]",
        "asks:\n  - refund:\n      id: A #b",
    ],
)
def test_text_that_yaml_would_cut_short_is_an_error_on_its_line(text):
    [problem] = parse_document(f"# A comment\n{text}\n", "a.yaml").problems
    line = 2 + text.partition("#")[0].count("\n")
    assert problem.startswith(f"a.yaml:{line}: YAML would drop") and "in quotes" in problem


@pytest.mark.parametrize(
    "text",
    [
        "text: Refund it # as in issue #501",
        "text: Refund it   #why",
        "text: 'Refund order #501' #why",
        "text: | #why\n  Refund order #501",
        "text: https://shop.test/#501",
        "tool: send_email #why",
        "at_most: 100 #dollars",
        "run: true #why",
        "steps: #why\n  - read",
        "tools: [a, b] #why",
        "text:\n#why\nid: a",
    ],
)
def test_an_ordinary_comment_loads(text):
    assert parse_document(text, "a.yaml").problems == []
