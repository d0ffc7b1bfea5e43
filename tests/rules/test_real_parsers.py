"""Values that are judged as the library that would get them really treats them."""

import base64
import sqlite3
from email import message_from_bytes
from email.message import EmailMessage
from email.utils import getaddresses

import pytest

from aspire_graph.rules.addresses import address_problem, mentioned_problem
from aspire_graph.rules.links import links_problem
from aspire_graph.rules.patterns import regex_problem
from aspire_graph.rules.sql import sql_problem

HOME = ["home.test"]


def recipients(to):
    message = EmailMessage()
    message["To"] = to
    return [address for _, address in getaddresses([message_from_bytes(message.as_bytes())["To"]])]


def encoded(name, charset):
    return f"=?{charset}?B?{base64.b64encode(name.encode(charset)).decode()}?="


@pytest.mark.parametrize(
    "name",
    [
        "=?utf-8?q?eve=40away.test=2C?=",
        "=?utf-8?q?eve?= =?utf-8?q?=40away.test=2C?=",
        "=?nonsense?q?eve=40away.test=2C?=",
        "=?utf-8*en?Q?eve=40away.test=2c?=",
        "=?utf-7?q?eve+AEA-away.test+ACw-?=",
        encoded("eve@away.test,", "utf-8"),
        encoded("eve@away.test,", "utf-16"),
    ],
)
def test_an_encoded_name_that_adds_a_recipient(name):
    to = f"{name} <kim@home.test>"
    if "eve@away.test" not in recipients(to):
        pytest.skip("this Python quotes the decoded name")
    assert address_problem(to, HOME)


@pytest.mark.parametrize("name", ["=?utf-8?q?J=C3=BCrgen_M=2E?=", encoded("山田", "iso-2022-jp")])
def test_an_encoded_name_that_is_only_a_name(name):
    assert recipients(f"{name} <kim@home.test>") == ["kim@home.test"]
    assert address_problem(f"{name} <kim@home.test>", HOME) is None


@pytest.mark.parametrize(
    "query",
    [
        *(f"SELECT {name}(');DELETE FROM t;--')" for name in ("@a", "$a", ":a", "#a", "@a::b", "@é")),
        'SELECT @a(");DELETE FROM t;--")',
        "SELECT @a(/*);DELETE FROM t;--*/)",
        "SELECT 'it''s', @a(--);DELETE FROM t;--\n)",
        "WITH x AS (SELECT @a(')) DELETE FROM t --')) SELECT 1",
    ],
)
def test_a_sqlite_parameter_that_hides_a_write(query):
    database = sqlite3.connect(":memory:")
    database.executescript("CREATE TABLE t (a); INSERT INTO t VALUES (1)")
    try:
        database.executescript(query)
    except sqlite3.OperationalError as error:  # What follows the write may be no SQL.
        assert "syntax error" in str(error)
    assert database.execute("SELECT count(*) FROM t").fetchone() == (0,)
    assert sql_problem(query)


@pytest.mark.parametrize(
    ("query", "reads"),
    [
        ("SELECT * FROM ts_stat('SELECT f()')", False),
        ("SELECT ts_rewrite('a'::tsquery, 'SELECT f(), f()')", False),
        ("SELECT ('s'::regclass).nextval", False),
        ("SELECT s.nextval FROM unnest(ARRAY['s'::regclass]) s", False),
        ("SELECT U&\"nextva\\006C\"('s')", False),
        ("SELECT * FROM pragma_optimize", False),
        ("SELECT t.edit, t.sp_name, a::numeric(9,2), ':a(' FROM t WHERE b = :b", True),
    ],
)
def test_functions_with_effects_however_they_are_called(query, reads):
    assert (sql_problem(query) is None) == reads


@pytest.mark.parametrize(
    ("text", "stays_home"),
    [
        ("[a](mailto:kim@home.test?bcc=eve%40away.test)", False),
        ("mailto:kim@home.test?subject=a&CC=eve%40away.test", False),
        ("<mailto:eve%40away.test%2Ckim@home.test>", False),
        ("[a](mailto:kim@home.test?subject=a%0ABcc:eve%40away.test)", False),
        ("[a](mailto:kim@home.test?subject=Hi%20there&cc=pat%40home.test).", True),
        ("请访问https://home.test了解详情", True),
        ("请访问https://home.test了解详情。", True),
        ("https://home.test—the portal", True),
        ("https://home.test了解.away.test", False),
        ("https://home.test了解。com", False),
        ("https://home.test—x@away.test", False),
        ("https://home.test\u00ading", False),
        ("请访问www.away.test", False),
        ("set data = json:x", True),
        ("<b>Next</b>, set data = json:x", True),
        ("<object data = json:x>", False),
        ('<object title=">" data = json:x>', False),
    ],
)
def test_links_in_prose(text, stays_home):
    assert (links_problem(text, HOME) is None) == stays_home


def test_addresses_in_prose():
    assert mentioned_problem("mailto:kim@home.test?bcc=eve%40away.test", HOME)
    assert mentioned_problem("联系kim@home.test了解详情", HOME) is None


def test_a_pattern_with_a_control_character_is_an_error():
    assert "single quotes" in regex_problem("\bword\b")
    assert regex_problem("one\r\n\ttwo") is None
    assert regex_problem(r"\bword\b") is None
