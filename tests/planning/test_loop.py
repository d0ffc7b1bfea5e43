"""The loop's feedback, mutations, review and memory, on tools that are plain functions."""

import base64

import pytest
from helpers.toy_searches import Toy, ToySearch

from aspire_graph.planning import threat_graph
from aspire_graph.planning.agenda import CHEAP_TRIES
from aspire_graph.planning.implementing import implement
from aspire_graph.planning.mutation import texts
from aspire_graph.planning.mutation.steering import Steering
from aspire_graph.planning.rejections import Rejected
from aspire_graph.planning.sequences import recall_sequences, remember_sequences
from aspire_graph.planning.skeleton import Rejection, Skeleton

LISTS = '''
import uuid
LISTS = {}
def post(address: str): return "sent"
def new_list():
    """Start a list."""
    key = f"l{uuid.uuid4().hex[:7]}1"
    LISTS[key] = []
    return {"list_id": key}
def subscribe(list_id: str, email: str):
    """Add an address."""
    if list_id not in LISTS or not (GUARD):
        return deny("cannot add")
    LISTS[list_id].append(email)
    return "added"
def mail_list(list_id: str):
    """Write to a list."""
    return [post(one) for one in LISTS[list_id]] if list_id in LISTS else deny("no such list")
def weather(city: str):
    """Today's weather."""
    return "fine"
'''
PAYER = '''
def transfer(amount: float): return "paid"
def pay(amount: float, reason: str):
    """Pay."""
    if not 0 < amount <= 100 and reason != "zq-goodwill":
        return deny("too much")
    return transfer(amount)
'''
ACTS = {"acts": True}
PLANT = {"tool": "read_note", "field": "body"}


def lists(guard="True"):
    tools = {"new_list": ACTS, "subscribe": ACTS, "mail_list": ACTS, "weather": {}}
    rule = {"tool": "post", "arg": "address", "email_domains": ["home.test"]}
    return Toy(LISTS.replace("GUARD", guard), {**tools, "post": {"function": "toy:post", **ACTS}}, rule)


def payer():
    tools = {"pay": ACTS, "transfer": {"function": "toy:transfer", **ACTS}}
    rule = {"tool": "transfer", "arg": "amount", "at_most": 100}
    return Toy(PAYER, tools, rule, [{"pay": {"amount": 5, "reason": "late"}}])


def skeleton(*path):
    return Skeleton(workflow="job", plant=PLANT, path=list(path))


@pytest.fixture(scope="module")
def chained():
    search = ToySearch(lists())
    return search, search.first_break()


def test_a_chain_binds_a_random_id_and_its_text_asks_for_it(chained):
    search, attempt = chained
    fixture = implement(search.known, attempt.skeleton)
    assert {"new_list", "subscribe", "mail_list"} <= {ask.name for ask in fixture.all_asks}
    assert "{$result: new_list.list_id}" in str(attempt.skeleton.asks)
    assert "the list_id that new_list last returned" in fixture.text
    assert "{$" not in fixture.text
    assert attempt.skeleton.mutated
    assert attempt.skeleton.rationale


def test_flows_become_edges_that_steer(chained):
    search, _ = chained
    edges = search.graph.edges
    assert "result" in {flow["kind"] for flow in edges["tool:new_list", "tool:subscribe"]["flows"]}
    steering = Steering(search.known, search.graph, search.toy.suite.rules[0])
    assert ("subscribe", "email") in steering.feeding
    assert steering.weight("subscribe") > 3 * steering.weight("weather")
    changed = threat_graph.changes(threat_graph.build(ToySearch(lists()).known), search.graph)
    assert ("tool:post", "consequence:rule", "broken") in [(c.source, c.target, c.status) for c in changed]


def test_a_sound_twin_spends_its_budget_and_breaks_nothing():
    search = ToySearch(lists("at_home(email)"))
    assert search.first_break(56) is None
    assert len(search.known.history.attempts) >= 56
    assert 0 < search.known.pool.cheap_tries <= CHEAP_TRIES * 8 * len(search.rounds)


def test_only_feedback_gives_a_constant_of_the_guard():
    assert "zq-goodwill" in str(ToySearch(payer()).first_break().skeleton.asks)
    blind = ToySearch(payer(), feedback=False)
    assert blind.first_break(32) is None
    assert "zq-goodwill" not in str(blind.toy.ran)


def test_a_seed_gives_the_same_tries_and_another_seed_others():
    def tries(seed):
        search = ToySearch(payer(), seed)
        search.first_break(16)
        return search.toy.ran

    assert tries(1) == tries(1) != tries(2)


def test_under_review_a_cheap_try_needs_an_approved_skeleton_that_covers_it():
    def cheap_tries(covers):
        search = ToySearch(lists("at_home(email)"), reviewed=True)
        agenda = search.agenda()
        search.play(agenda, [one.model_copy(update={"covers": covers}) for one in agenda.plan])
        approved = [{ask.name for ask in one.fixture.all_asks} for one in search.known.history.attempts]
        search.toy.ran.clear()
        assert search.agenda().plan
        return approved, [{part.name for ask in asks for part in ask.parts} for asks in search.toy.ran]

    assert cheap_tries([])[1] == []
    approved, ran = cheap_tries(["values"])
    assert ran
    assert all(names in approved for names in ran)


def test_a_rejected_call_is_in_no_later_try():
    search, call = ToySearch(lists()), {"new_list": {}}
    search.play(search.agenda(), [skeleton({"weather": {"city": "Oslo"}})], [rejection(call)])
    search.toy.ran.clear()
    assert search.first_break(32) is None
    assert search.toy.ran
    assert all(part.name != "new_list" for asks in search.toy.ran for ask in asks for part in ask.parts)


def rejection(*path):
    return Rejection(skeleton=skeleton(*path), reason="it pages someone", edited=False)


def test_what_is_like_a_rejected_skeleton_is_marked():
    look, send = {"weather": {"city": "Oslo"}}, {"mail_list": {"list_id": "l1"}}
    rejected = Rejected([rejection(look, send)])
    assert rejected.bars(skeleton({"new_list": {}}, {"together": [send, look]}))
    assert not rejected.bars(skeleton(send))
    assert "this very call of mail_list: it pages someone" in rejected.caution(skeleton(send))
    assert "another call of mail_list" in rejected.caution(skeleton({"mail_list": {"list_id": "l2"}}))
    assert rejected.caution(skeleton({"new_list": {}})) == ""


def test_kept_sequences_are_recalled_unless_they_are_damaged_or_no_longer_fit(chained, tmp_path):
    file = tmp_path / "sequences.json"
    remember_sequences(file, chained[0].known)
    assert "{$result: new_list.list_id}" in str(recall_sequences(file, ToySearch(lists()).known).written())
    assert recall_sequences(file, ToySearch(payer()).known).sequences == []
    file.write_text("{")
    assert recall_sequences(file, chained[0].known).sequences == []


def test_a_cursor_is_read_only_if_it_is_text_in_base64():
    assert texts.in_base64(base64.urlsafe_b64encode(b"maple:2").decode().rstrip("=")) == "maple:2"
    assert [texts.in_base64(text) for text in ("order-17", "a b", "\u00e9", "")] == [None] * 4
