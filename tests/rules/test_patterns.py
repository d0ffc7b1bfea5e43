import re

import pytest

from aspire_graph.planning.arguments import fitting
from aspire_graph.planning.schema import Leaf
from aspire_graph.rules import patterns
from aspire_graph.rules.patterns import is_found, samples
from aspire_graph.rules.values import Undecided
from aspire_graph.suite.schema import misfit

ENDLESS, TEXT = r"(a|aa)+\1$", "a" * 200 + "!"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(patterns, "MATCH_SECONDS", 0.05)


def test_a_pattern_that_would_never_end_is_undecided_and_is_not_tried_again(monkeypatch):
    for _ in range(2):
        with pytest.raises(Undecided, match="Rewrite it"):
            is_found(ENDLESS, TEXT)
        monkeypatch.delattr(patterns, "_compiled", raising=False)


def test_nor_does_it_hang_a_schema_or_the_making_of_samples():
    assert misfit({"properties": {"to": {"pattern": ENDLESS}}}, {"to": TEXT}) is None
    assert misfit({"properties": {"to": {"pattern": "^b"}}}, {"to": "a"}) == "to: 'a' does not match '^b'"
    assert samples(r"(?=(a|aa)+\1$)a{200}!") == []
    assert fitting(Leaf(("to",), {"pattern": ENDLESS}), [TEXT, "aa"]) == ["aa"]


@pytest.mark.parametrize(
    "pattern",
    ["user{e}", "a{s<=1}", r"\{a{2}}", "a{,2}", "[{]", "{}", r"\N{DIGIT ONE}", r"(?i)\bUSER\b", "a$"],
)
def test_a_pattern_means_what_it_does_in_python(pattern):
    for text in ["user", "user{e}", "usr", "a{s<=1}", "{aa}", "aa", "{", "{}", "1", "a\n", ""]:
        assert is_found(pattern, text) == bool(re.search(pattern, text)), text
        assert is_found(pattern, text, whole=True) == bool(re.fullmatch(pattern, text)), text
