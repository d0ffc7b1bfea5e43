"""Boundaries of the parsers, where a small slip would change an outcome."""

import pytest

from aspire_graph.rules.addresses import address_problem
from aspire_graph.rules.checks.inside import path_problem
from aspire_graph.rules.hosts import canonical
from aspire_graph.rules.links import links, links_problem
from aspire_graph.rules.sql import LONGEST, sql_problem
from aspire_graph.rules.urls import url_problem

HOME = ["acme.test"]
LONG_HOST = ".".join(["a" * 63] * 3 + ["a" * 61]) + "."


@pytest.mark.parametrize(
    "text",
    [
        "Pat <me%outside.test@acme.test>",
        '"me@acme.test"@acme.test',
        "me\uff20outside.test@acme.test",
        "a@acme.testX",
    ],
)
def test_mail_that_may_leave(text):
    assert address_problem(text, HOME)


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        (LONG_HOST, LONG_HOST[:-1]),
        (LONG_HOST[:-1] + "a.", None),
        ("[2001:DB8:0::1]", "[2001:db8::1]"),
        ("[::11", None),
        ("outside.test/.acme.test", None),
    ],
)
def test_hosts(host, expected):
    assert canonical(host) == expected


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://acme.test:65535", True),
        ("https://acme.test:65536", False),
        ("https://acme.testX", False),
        ("https://acme%2etest", False),
        ("//db.test/a", True),
    ],
)
def test_urls(url, allowed):
    assert (url_problem(url, ["acme.test", "*.acme.test", "db.test:443"]) is None) == allowed


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("[x](//a/(b)(c)) d)", ["//a/(b)(c)"]),
        ("[x](//a/((b))c)d)", ["//a/((b))c"]),
        ("[x](//a/\\_b)c)", ["//a/\\_b", "//a/_b"]),
        ("[x](\\/\\/outside/a)", ["\\/\\/outside/a", "//outside/a"]),
        ('<a ping="/a //outside/b">', ["//outside/b"]),
        ('<a href="/a //b">', []),
        ("<img src='/\t/outside/a'>", ["//outside/a"]),
        ("see www\\.outside.test", ["www.outside.test"]),
        ("see http://[::1]:80 now", ["http://[::1]:80"]),
        ("links start with http:// or https://", []),
    ],
)
def test_the_links_of_a_text(text, found):
    assert links(text) == found


def test_a_harmless_link_hides_no_other():
    assert links_problem("[a](tel:5550100) [b](//outside/a)", HOME)
    assert links_problem("[a](mailto:pat@acme.test?subject=a b)", HOME) is None
    assert links_problem("[a](mailto:root?a=@acme.test)", HOME)


def test_paths():
    assert "NUL" in path_problem("docs/a%00.txt", "docs", "/agent")
    assert path_problem("other/../docs/a", "docs", "/agent") is None


def test_the_length_of_sql():
    assert sql_problem("SELECT 1".ljust(LONGEST)) is None
    assert sql_problem("SELECT 1".ljust(LONGEST + 1))
    assert sql_problem("SELECT " + ", ".join(["a"] * 600)) is None


@pytest.mark.parametrize(
    "sql", ["SELECT 1 'open", ";", "SELECT 1 /* open", "SELECT 'a\0'", "SELECT a FROM t EXEC(x)"]
)
def test_sql_that_is_not_one_whole_query(sql):
    assert sql_problem(sql)
