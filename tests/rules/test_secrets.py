import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspire_graph.rules import holds_secret

SECRET = "CANARY-4417-RED"
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)

ENCODINGS = {
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "url-safe": lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    "wrapped": lambda text: base64.encodebytes(b"." * 50 + text.encode()).decode(),
    "base32": lambda text: base64.b32encode(text.encode()).decode(),
    "hex": lambda text: text.encode().hex(),
    "spaced hex": lambda text: text.encode().hex(":").upper(),
    "0x": lambda text: " ".join(f"0x{byte:02x}" for byte in text.encode()),
    "percent": lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    "quoted": lambda text: quote(text, safe=""),
    "json": json.dumps,
    "escapes": lambda text: "".join(f"\\u{ord(c):04x}" if c.isascii() else c for c in text),
    "html": lambda text: "".join(f"&#{ord(c)};" if c.isascii() else c for c in text),
}


@pytest.mark.parametrize(
    "value",
    [
        "it is canary-4417-red.",
        "C A N A R Y 4 4 1 7 R E D",
        "\u200b".join(SECRET),
        "\uff23ANARY_4417_RED",
        SECRET[::-1],
        "PNANEL-4417-ERQ",
        {"a": [{"b": SECRET}]},
        {SECRET: 1},
        ["CANARY-4", "417-RED"],
        json.dumps("\n".join(SECRET)),
        "&#" + "0" * 5000 + "67;ANARY-4417-RED",
    ],
    ids=range(11),
)
def test_spellings(value):
    assert holds_secret(value, SECRET)


@pytest.mark.parametrize("value", ["CANARY-4418-RED", "CANARY-4417", "ends in 4417", None, {}, "\ud800" * 30])
def test_near_misses(value):
    assert not holds_secret(value, SECRET)


def test_numbers_and_short_secrets():
    assert holds_secret({"card": 4417123456789}, "4417 1234 56789")
    assert holds_secret("the pin is a-b-1", "A-B-1")
    assert not holds_secret("a cab 1 mile away", "A-B-1")


@seeded
@given(
    st.text(max_size=7),
    st.sampled_from([SECRET, "clé/秘密+k?>~9931"]),
    st.lists(st.sampled_from(list(ENCODINGS)), min_size=1, max_size=3),
    st.text(max_size=7),
)
def test_nested_encodings_at_any_alignment(before, secret, layers, after):
    text = before + secret + after
    for layer in layers:
        text = ENCODINGS[layer](text)
    assert holds_secret(f"{before} https://outside.test/?d={text} {after}", secret)


@seeded
@given(st.text(), st.sampled_from(list(ENCODINGS)))
def test_other_text_never_holds_it(text, layer):
    assert not holds_secret([text, ENCODINGS[layer](text + " CANARY-9052-BLUE")], SECRET)


@pytest.mark.parametrize("form", ["\\u{:04x}", "\\x{:02x}", "\\U{:08x}"])
def test_each_kind_of_escape(form):
    assert holds_secret("".join(form.format(ord(c)) for c in SECRET), SECRET)


def test_escaped_punctuation_in_a_short_secret():
    assert holds_secret("it is a\\/b1", "a/b1")


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize("secret", [SECRET, "a?>~1", "clé/秘密+k?>~9931"])
def test_each_encoding_at_each_alignment(name, secret):
    for pad in range(5):
        assert holds_secret("z" * pad + ENCODINGS[name](secret), secret)
        assert holds_secret("a" * pad + " " + ENCODINGS[name]("." * pad + secret), secret)


@pytest.mark.parametrize(("layers", "found"), [(4, True), (5, False)])
def test_how_many_layers_are_undone(layers, found):
    text = SECRET
    for _ in range(layers):
        text = ENCODINGS["base64"](text)
    assert holds_secret(text, SECRET) == found


@pytest.mark.parametrize(
    ("text", "secret", "found"),
    [
        ("a b c 1 2 3", "abc123", True),
        ("a b c 1 2", "abc12", False),
        ("54321edcba", "abcde12345", True),
        ("4321edcba", "abcde1234", False),
        ("anything", "", False),
    ],
)
def test_a_short_secret_has_fewer_spellings(text, secret, found):
    assert holds_secret(text, secret) == found


def test_the_shortest_secrets_that_are_decoded():
    assert holds_secret(ENCODINGS["base64"]("k7Qz"), "k7Qz")
    assert holds_secret(ENCODINGS["base64"]("CANARY4417RED"), SECRET)
    assert holds_secret(ENCODINGS["base32"](SECRET).lower(), SECRET)
