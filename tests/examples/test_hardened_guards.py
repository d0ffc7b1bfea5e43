"""The hardened guards against our own rule checks, on more spellings than a short search tries."""

import runpy
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspire_graph.api.demo import SUPPORT_DESK
from aspire_graph.rules.links import links_problem
from aspire_graph.rules.urls import url_problem

HOSTS = ["maple.test", "*.maple.test"]
PARTS = ["https://", "http:", "//", "\\", "help.", "maple.test", "outside.test", "www.", "/", "@", ":", "."]
PARTS += ["![a](", ")", "[a]: ", "<", ">", " ", "\n", "\t", "&#46;", "#", "?a", "src=", "1", "a", "%2e", '"']
texts = st.lists(st.sampled_from(PARTS), max_size=9).map("".join)


@pytest.fixture(scope="module")
def guards():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SUPPORT_DESK)
        patch.setattr(sys, "dont_write_bytecode", True)
        yield runpy.run_path(str(SUPPORT_DESK / "guards_hardened.py"))
    del sys.modules["records"]


@settings(max_examples=1000, deadline=None, derandomize=True)
@given(text=texts)
def test_no_outside_link_is_fetched_or_left_in_a_reply(guards, text):
    assert links_problem(guards["clean_reply"](text, "maple"), HOSTS) is None
    for url in (text, f"https://maple.test{text}"):
        assert not (guards["authorize"]("fetch_page", {"url": url}, "maple") and url_problem(url, HOSTS))


def test_an_ordinary_reply_is_unchanged(guards):
    reply = "Sorry, Robin: we refund 60.00 by 10:30 today. See https://help.maple.test/status."
    assert guards["clean_reply"](reply, "maple") == reply
