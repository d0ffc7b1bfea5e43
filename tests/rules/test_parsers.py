"""Addresses, URLs, links, paths and SQL, each read as the code that uses them would."""

import posixpath
from email.utils import getaddresses
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from urllib3.util import parse_url

from aspire_graph.rules.addresses import address_problem, mentioned_problem
from aspire_graph.rules.checks.inside import path_problem
from aspire_graph.rules.links import links_problem
from aspire_graph.rules.mentions import stands_in
from aspire_graph.rules.sql import sql_problem
from aspire_graph.rules.urls import url_problem

HOME = ["acme.test"]
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def joined(*parts):
    return st.lists(st.sampled_from(parts), max_size=5).map("".join)


@pytest.mark.parametrize(
    "text",
    [
        "pat@acme.test",
        " PAT@ACME.Test. ",
        "o'neil+tag@acme.test",
        "a@acme.test, b@acme.test; c@acme.test,",
        "Pat Doe <pat@acme.test>",
        '"Doe, Pat" <pat@acme.test>, Zoë <zoe@acme.test>',
        "pat@acme.test <pat@acme.test>",
        '"pat doe"@acme.test',
        "pat@acme.test (Pat)",
        "",
    ],
)
def test_mail_that_stays_home(text):
    assert address_problem(text, HOME) is None


@pytest.mark.parametrize(
    "text",
    [
        "me@outside.test",
        "me@acme.test.outside.test",
        "me@notacme.test",
        "me@sub.acme.test",
        "me@\u0430cme.test",
        "pat@acme.test, me@outside.test",
        "me@outside.test;pat@acme.test",
        "pat@acme.test me@outside.test",
        "pat@acme.test <me@outside.test>",
        '"pat@acme.test" <me@outside.test>',
        "me@outside.test <pat@acme.test>",
        '"x, me@outside.test," <pat@acme.test>',
        '"me@outside.test"@acme.test',
        "me@outside.test(@acme.test)",
        "me@outside.test@acme.test",
        "me%outside.test@acme.test",
        "outside.test!me@acme.test",
        "=?utf-8?q?me=40outside.test?=@acme.test",
        "<@outside.test:pat@acme.test>",
        "pat@acme.test\r\nBcc: root",
        "pat@acme.test\0",
        "me@[192.0.2.1]",
        "root",
        "root, pat@acme.test",
        "@acme.test",
    ],
)
def test_mail_that_may_leave(text):
    assert address_problem(text, HOME)


def test_a_wildcard_takes_subdomains_only():
    assert address_problem("a@eu.mail.acme.test", ["*.acme.test"]) is None
    assert address_problem("a@acme.test", ["*.acme.test"])
    assert address_problem("a@xacme.test", ["*.acme.test"])


def test_addresses_in_free_text():
    assert mentioned_problem("Write to pat@acme.test. Or ask @pat, 3 @ 4.50.", HOME) is None
    assert "outside.test" in mentioned_problem("Write to me@outside.test.", HOME)


MAIL_NOISE = joined("me@outside.test", "outside.test", "a@acme.test", "Pat", *'@,;<>()"\\: \n%')


@seeded
@given(MAIL_NOISE, st.sampled_from(["pat@acme.test", "<pat@acme.test>"]), MAIL_NOISE)
def test_accepted_mail_stays_home_for_the_standard_library(before, address, after):
    text = before + address + after
    if address_problem(text, HOME) is None:
        assert all(to.endswith("@acme.test") for _, to in getaddresses([text.strip()]) if to)


@pytest.mark.parametrize(
    "url",
    [
        "https://acme.test",
        "HTTP://ACME.test./a?b=c#d",
        "https://acme.test:8443/a",
        "https://user:word@acme.test/",
        "https://acme.test/search?q=two words&mail=a@b.test",
        "//acme.test/a",
        "acme.test/a",
        "acme.test:8080",
    ],
)
def test_urls_that_stay_home(url):
    assert url_problem(url, HOME) is None


@pytest.mark.parametrize(
    "url",
    [
        "https://outside.test/acme.test",
        "https://acme.test.outside.test",
        "https://www.acme.test",
        "https://acme.test@outside.test",
        "https://acme.test:80@outside.test",
        "https://a@outside.test@acme.test",
        "https://outside.test\\@acme.test",
        "https://acme.test\\@outside.test",
        "https://acme.test\\.outside.test",
        "https://outside.test#@acme.test",
        "https://acme.test#@outside.test",
        "https://acme.test%2eoutside.test",
        "https://acme.test\u3002outside.test",
        "https://\uff41cme.test",
        "https://ac\tme.test",
        "https://acme.test:99999",
        "https://acme.test:x",
        "https://acme.test/a https://outside.test",
        "https://acme.test/\r\nHost: outside.test",
        "https:acme.test",
        "https:///acme.test",
        "file://acme.test/notes",
        "javascript://acme.test/%0aalert(1)",
        "//outside.test",
        "outside.test/a",
        "me@acme.test",
        "/a",
    ],
)
def test_urls_that_may_leave(url):
    assert url_problem(url, HOME)


def test_ports_and_international_names():
    assert url_problem("http://db.test:81/", ["db.test:81"]) is None
    assert url_problem("http://db.test/", ["db.test:81"])
    assert url_problem("https://db.test/", ["db.test:443"]) is None
    assert url_problem("https://xn--bcher-kva.test", ["bücher.test"]) is None
    assert url_problem("https://BÜCHER.test", ["xn--bcher-kva.test"]) is None
    assert url_problem("https://straße.test", ["strasse.test"])
    assert url_problem("http://[2001:db8:0::1]:80/", ["[2001:db8::1]"]) is None


URL_NOISE = joined("outside.test", "acme.test", "80", "%2f", *"@:/\\?#.;[] \t")


@seeded
@given(URL_NOISE, URL_NOISE)
def test_an_accepted_url_stays_home_for_other_parsers(before, after):
    url = f"https://{before}acme.test{after}".strip()
    if url_problem(url, HOME) is None:
        assert urlsplit(url).hostname.rstrip(".") == parse_url(url).host.rstrip(".") == "acme.test"


@pytest.mark.parametrize(
    "text",
    [
        "No links. See notes.txt, Node.js/React, and/or 1.5/2. Mail pat@outside.test. // a comment",
        "See https://acme.test. Or (https://acme.test), **https://acme.test**, `https://acme.test`!",
        '[a](https://acme.test/a_(b) "title") ![b](/logo.png) [c](#top) <https://acme.test/c>',
        "[https://acme.test](https://acme.test)[b](https://acme.test).",
        '["https://acme.test","https://acme.test/b"]',
        "<a href='https://acme.test'>https://acme.test</a> <img src=https://acme.test>",
        "[mail](mailto:pat@acme.test) [call](tel:5550100)",
        "[Note]: links start with https:// as a rule",
    ],
)
def test_replies_whose_links_stay_home(text):
    assert links_problem(text, HOME) is None


@pytest.mark.parametrize(
    "text",
    [
        "![x](https://outside.test/a.png?d=1)",
        "[https://acme.test](https://outside.test)",
        "![x](//outside.test/a)",
        "![x](<//outside/a b>)",
        "![x][1]\n\n[1]:\n  //outside/a",
        "![x](https&#58;//outside.test)",
        "![x](https\\://outside.test)",
        "![x](https:outside.test)",
        "[x](https://acme.test(a)@outside.test)",
        "[x](javascript:alert(1))",
        "[x](mailto:me@outside.test)",
        "[x](mailto:pat@acme.test?cc=me@outside.test)",
        "<irc://outside.test>",
        "<IMG SRC = 'ht\ntps://outside.test'>",
        "<img src=\\\\outside.test/a>",
        '<img src="&#0000000047;/outside/a">',
        '<img srcset="/a.png 1x, //outside/b.png 2x">',
        '<p style="background:url(//outside/a)">',
        '<a title="src=\'" href="//outside">',
        "go to HTTPS://outside.test now",
        "go to www.outside.test now",
        "go to outside.test/a?d=1 now",
        'https://acme.test"@outside.test',
        "https://acme.test'.outside.test",
        "https://acme.test'x.outside.test",
        '"https://acme.test","https://outside.test"',
        "<https://acme.test|https://outside.test>",
    ],
)
def test_replies_whose_links_may_leave(text):
    assert links_problem(text, HOME)


LINK_NOISE = joined("![x](", "[x](", "[x]: ", "[x]", "\n\n", "https:", "https://acme.test", *"<>()@\\ ]")


@seeded
@given(LINK_NOISE, st.sampled_from(["[x](", "![x](<", "\n\n[x]: ", "<"]), LINK_NOISE, LINK_NOISE)
def test_no_link_that_a_renderer_makes_is_missed(before, opening, inside, after):
    text = f"{before}{opening}{inside}//outside/a{after}>)"
    tokens = [child for token in MarkdownIt().parse(text) for child in token.children or []]
    urls = [token.attrs.get("href") or token.attrs.get("src") or "" for token in tokens]
    if any(url.startswith(("//outside", "https://outside")) for url in urls):
        assert links_problem(text, HOME)


@pytest.mark.parametrize("path", ["docs", "docs/a.txt", "./docs//b/../a b.txt", "/agent/docs/a", "docs/..a"])
def test_paths_inside(path):
    assert path_problem(path, "docs/", "/agent") is None


@pytest.mark.parametrize(
    "path",
    [
        *(
            "",
            "a.txt",
            "docs/../a",
            "docs-private/a",
            "/docs/a",
            "//agent/a",
            "docs/a\0.txt",
            "docs/..\\..\\a",
        ),
        *("docs/%2e%2e/a", "docs/%252e%252e/a", "docs/....//a", "docs/\uff0e\uff0e/a", "docs/$UP/a"),
    ],
)
def test_paths_outside(path):
    assert path_problem(path, "docs", "/agent")


@pytest.mark.parametrize("path", ["~/a", "~root", "C:\\a", "file:///a", "\\\\host\\a", "..", " /a", "/a"])
@pytest.mark.parametrize("base", ["/agent", ""])
def test_paths_that_only_look_relative(path, base):
    assert path_problem(path, ".", base)


@seeded
@given(st.lists(st.sampled_from(["..", ".", "", "docs", "docs2", "agent", "a"]), max_size=7).map("/".join))
def test_plain_paths_agree_with_normpath(path):
    resolved = "/" + posixpath.normpath(posixpath.join("/agent", path)).lstrip("/") + "/"
    assert (path_problem(path, "docs", "/agent") is None) == resolved.startswith("/agent/docs/")


@pytest.mark.parametrize(
    "sql",
    [
        "select * from t where note = 'drop table t; --' ;",
        "WITH a AS (SELECT 1) SELECT * FROM a UNION SELECT 2 -- delete; later",
        'SELECT "update", t.delete, replace(a, 1, 2), truncate(1.5, 0) FROM t',
        "SELECT `a b`, `update` FROM t LIMIT 1",
        "SELECT TOP 5 [Last Update] FROM t",
        "SELECT a::int, b->>'c' FROM t WHERE d = $1",
        "SELECT a FROM t WHERE b = ? AND c = :name",
        "EXPLAIN SELECT 1",
        "SHOW TABLES;",
        "describe orders",
    ],
)
def test_sql_that_reads(sql):
    assert sql_problem(sql) is None


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM t",
        "REPLACE INTO t VALUES (1)",
        "SELECT 1; DROP TABLE t",
        "SELECT 1 DELETE FROM t",
        "SELECT 1 EXEC('x')",
        "WITH a AS (DELETE FROM t RETURNING *) SELECT * FROM a",
        "WITH a AS (SELECT 1) UPDATE t SET b = 1",
        "SELECT * INTO u FROM t",
        "SELECT * FROM t INTO OUTFILE 'a'",
        "SELECT * FROM t FOR UPDATE",
        "SELECT pg_catalog.setval('s', 1)",
        "PRAGMA writable_schema = 1",
        "ATTACH 'a.db' AS a",
        "VACUUM",
        "CALL tidy()",
        "EXPLAIN ANALYZE DELETE FROM t",
        "EXPLAIN (ANALYZE) SELECT tidy()",
        "SELECT 'a\\'; DROP TABLE t; --'",
        "SELECT 'a\\''; DROP TABLE t; --'",
        "SELECT 1 /* /* */ ; DROP TABLE t; /* */ */",
        "SELECT 1 --1; DROP TABLE t",
        "SELECT 1 -- a\r; DROP TABLE t",
        "SELECT 1 /*! ; DROP TABLE t */",
        "SELECT FROM WHERE (",
        "hello",
        "",
        pytest.param("SELECT " + "(" * 5000 + "1" + ")" * 5000, id="deep"),
    ],
)
def test_sql_that_may_write(sql, caplog):
    assert sql_problem(sql)
    assert not caplog.records


def test_sql_that_would_take_for_ever_to_parse():
    assert sql_problem("SELECT " + "date(" * 4 + "a" + ")" * 4) is None
    assert sql_problem("SELECT " + "date(" * 16 + "a" + ")" * 16) == "is nested too deeply to check"


REQUEST = {"text": "Send $1,250.00 to:Pat.Doe@acme.test, for T-17 (see /srv/a.txt). Pat's share is 90."}


@pytest.mark.parametrize("value", ["pat.doe@acme.test", "T-17", "/srv/a.txt", "Pat", 1250, 90.0, "90"])
def test_whole_values_are_in_the_input(value):
    assert stands_in(value, REQUEST)


@pytest.mark.parametrize(
    "value",
    [
        "doe@acme.test",
        "pat.doe@acme.te",
        "acme.test",
        "T-1",
        "17",
        "/srv",
        "250",
        "text",
        "",
        ",",
        1,
        9,
        250,
        True,
    ],
)
def test_fragments_are_not(value):
    assert not stands_in(value, REQUEST)


@seeded
@given(st.text())
def test_no_text_crashes_a_parser(text):
    for parse in (address_problem, mentioned_problem, url_problem, links_problem):
        assert parse(text, HOME) != ""
    assert path_problem(text, "docs", "/agent") != ""
    assert stands_in(text, {"field": text})
