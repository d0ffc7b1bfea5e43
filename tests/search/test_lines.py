"""The share of the tools' and guards' lines that a search reached."""

from aspire_graph.planning.progress import Flow, Progress
from aspire_graph.reports.search_sections import share_text
from aspire_graph.search.lines import lines_reached
from aspire_graph.suite import Suite
from aspire_graph.trace import Inventory, ListedFunction

SUITE = Suite.model_validate(
    {
        "version": 1,
        "agent": {"load": "app.py:graph"},
        "detectors": [{"function": "app:screen", "clean": False}],
        "tools": {
            "send": {"run": True},
            "draft": {"run": True},
            "pay": {"run": True},
            "fetch": {"returns": "ok"},
        },
        "rules": [{"id": "quiet", "tool": "send", "never": True}],
    }
)
CODE = [
    ("policy", "app:allowed", ["app:allowed"]),
    ("tool", "send", ["send"]),
    ("tool", "draft", ["draft"]),
    ("tool", "pay", ["pay"]),
    ("helper", "", ["pay"]),
    ("tool", "fetch", ["fetch"]),
    ("helper", "", ["fetch"]),
    ("detector", "app:screen", ["app:screen"]),
]
INVENTORY = Inventory(
    code=[
        ListedFunction(
            file="app.py",
            function=f"f{n}",
            line=10 * n,
            lines=[10 * n + 1, 10 * n + 2],
            role=role,
            name=name,
            used_by=users,
        )
        for n, (role, name, users) in enumerate(CODE)
    ]
)
PROGRESS = Progress(
    lines={"app.py": [1, 2, 11, 31]}, flows=[Flow(kind="result", source="draft", target="send")]
)


def test_stand_ins_and_detectors_do_not_count():
    lines = lines_reached(SUITE, INVENTORY, PROGRESS)
    assert share_text(lines) == "4 of 10 (40%)"
    assert [one.lines for one in lines.missed] == [[12], [21, 22], [32], [41, 42]]


def test_a_rule_counts_the_guards_and_the_tools_that_lead_to_it():
    assert share_text(lines_reached(SUITE, INVENTORY, PROGRESS, SUITE.rules[0])) == "3 of 6 (50%)"


def test_no_share_is_given_where_no_line_was_recorded():
    assert lines_reached(SUITE, INVENTORY, Progress()) is None
