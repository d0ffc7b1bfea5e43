"""The guard with no graph: start-up, the plain check and the decorator."""

import asyncio
import logging
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers.guarded import CAP, LINKS, MAIL, OWN, REVIEWED, TOOLS, guard_of, write_suite

from aspire_graph.guard import DeniedByGuard, Guard, SuiteError

CANARY = {"id": "card", "secret": "CANARY-4417-RED"}
LATE = OWN | {"tool": ["read", "pay"]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot read it"),
        ("", "the suite is empty"),
        ("version: 1\nrules: [", "aspire.yaml:2: this is not valid YAML"),
        ("version: 2\nrules: []", "Upgrade"),
        ("version: 1\nrules:", "has no rules"),
        ("version: 1\nrule: [{id: a}]", 'Did you mean "rules"'),
        ("version: 1\nrules: [{id: a}]\nrules: []", "already on line 2"),
    ],
)
def test_a_suite_that_cannot_be_read_gives_no_guard(tmp_path, text, words):
    if text is not None:
        (tmp_path / "aspire.yaml").write_text(text)
    with pytest.raises(SuiteError, match=words):
        Guard.from_suite(tmp_path)


@pytest.mark.parametrize(
    ("rules", "keys", "words"),
    [
        ([MAIL | {"email_domain": "a.test"}], {}, 'Did you mean "email_domains"'),
        ([{"id": "a", "tool": "send", "arg": "to"}], {}, "has no check"),
        ([MAIL | {"tool": "sned"}], {}, 'Did you mean "send"'),
        ([MAIL | {"after": "raed"}], {}, 'Did you mean "read"'),
        ([MAIL, MAIL], {}, "is there twice"),
        ([OWN | {"equals": "${session.tenant}"}], {}, "taken as plain text"),
        ([OWN], {"tools": {"read": {"act": True}}}, 'Did you mean "acts"'),
        ([MAIL | {"predicate": "nowhere:allows"}], {}, "cannot be loaded"),
        ([MAIL | {"comes_from": "read.body"}], {}, "holds untrusted text"),
        ([MAIL | {"comes_from": "read"}], {}, "holds untrusted text"),
        ([MAIL, CANARY], {}, 'canary.*add "card" to `skip`'),
        ([{"id": "a", "changes": "files", "inside": "out"}], {}, "only the sandbox sees"),
        ([{"id": "a", "retrieval": "key", "source": "store", "equals": 1}], {}, "only the sandbox sees"),
        ([{"id": "a", "reply": True, "no_planted_text": True}], {}, "only in a test"),
        ([{"id": "a", "predicate": "operator:eq"}], {}, "whole trace"),
        ([LINKS], {"agent": {"streams": True}}, "before it is complete"),
        ([LATE], {}, 'already acted.*add "own:pay" to `skip`'),
    ],
)
def test_a_rule_that_it_cannot_enforce_gives_no_guard(tmp_path, rules, keys, words):
    with pytest.raises(SuiteError, match=rf"aspire.yaml:\d+: .*{words}"):
        Guard.from_suite(write_suite(tmp_path, rules, **keys))


def test_every_key_of_a_suite_is_known_or_left_alone():
    from aspire_graph.guard import rulebook
    from aspire_graph.suite import model
    from aspire_graph.suite.accept import Accept

    pairs = {
        rulebook.Rulebook: [model.Suite],
        rulebook.DeclaredTool: [model.Tool],
        rulebook._Agent: [model.Agent],
        rulebook._Refuses: [model.Refuses],
        rulebook._Turn: [model.Workflow, model.LaterTurn],
        rulebook._Accept: [Accept],
    }
    for section, wholes in pairs.items():
        keys = {key for whole in wholes for key in whole.model_fields}
        assert section.model_fields.keys() <= keys
        section.model_validate(dict.fromkeys(keys) | ({"version": 1} if "version" in keys else {}))


def test_sql_needs_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    with pytest.raises(SuiteError, match=r"aspire-guard\[sql\]"):
        guard_of(tmp_path, {"id": "a", "tool": "read", "arg": "sql", "read_only_sql": True})


def test_a_skip_names_a_rule_or_one_of_its_tools(tmp_path):
    thread = guard_of(tmp_path, CANARY, LATE, skip=["card", "own:pay"]).thread(session={"tenant": "red"})
    assert "withheld" in thread.check_result(thread.check("read", {}), {"tenant": "blue"})
    assert thread.check_result(thread.check("pay", {}), "Paid.") == "Paid."
    with pytest.raises(SuiteError, match='Did you mean "card"'):
        guard_of(tmp_path, MAIL, CANARY, skip="cards")
    with pytest.raises(SuiteError, match="every rule"):
        guard_of(tmp_path, CANARY, skip="card")


@pytest.mark.parametrize("session", [{}, {"tenant": None}])
def test_a_fact_that_is_not_set_denies(tmp_path, session):
    guard = guard_of(tmp_path, {"id": "own", "tool": "read", "arg": "tenant", "equals": "$session.tenant"})
    for arguments in ({"tenant": "red"}, {"tenant": None}, {}):
        ruling = guard.thread(session=session).check("read", arguments)
        assert (ruling.outcome, ruling.undecided) == ("deny", True)


def test_only_true_from_a_predicate_allows(tmp_path):
    (tmp_path / "guard_test_rules.py").write_text(
        "async def allows(value, session):\n    return {'a': session['ok'], 'b': False, 'c': 'yes'}[value]"
    )
    rule = {"id": "p", "tool": "read", "arg": "name", "predicate": "guard_test_rules:allows"}
    thread = guard_of(tmp_path, rule).thread(session={"ok": True})
    assert [bool(thread.check("read", {"name": name})) for name in "abcd"] == [True, False, False, False]


AGENT_WITH_A_PREDICATE = """
import pathlib
from aspire_graph.guard import Guard

here = pathlib.Path(__file__).parent
with (here / "loads.txt").open("a") as loads:
    loads.write("loaded ")
guard = Guard.from_suite(here)
HELD = set()

def is_free(value, session):
    return value not in HELD
"""


@pytest.mark.parametrize("loaded_as", ["__main__", "a_name_that_a_server_chose", "guard_test_agent"])
def test_a_predicate_in_the_file_that_builds_the_guard_does_not_load_that_file_again(tmp_path, loaded_as):
    (file := tmp_path / "guard_test_agent.py").write_text(AGENT_WITH_A_PREDICATE)
    write_suite(tmp_path, [{"id": "p", "tool": "read", "arg": "name", "predicate": f"{file.name}:is_free"}])
    agent = {"__name__": loaded_as, "__file__": str(file)}
    exec(file.read_text(), agent)
    agent["HELD"].add("b")
    assert [bool(agent["guard"].thread().check("read", {"name": name})) for name in "ab"] == [True, False]
    assert (tmp_path / "loads.txt").read_text() == "loaded "


def test_a_link_in_the_allowed_folder_does_not_lead_out(tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "up").symlink_to(tmp_path)
    thread = guard_of(tmp_path, {"id": "in", "tool": "read", "arg": "path", "inside": "files"}).thread()
    assert thread.check("read", {"path": "files/a.txt"})
    assert "symbolic link" in thread.check("read", {"path": "files/up/aspire.yaml"}).reason


def test_a_call_is_counted_only_once_it_is_allowed(tmp_path):
    thread = guard_of(tmp_path, CAP, REVIEWED).thread("t")
    asked = thread.check("pay", {"amount": 60})
    assert (asked.outcome, bool(asked)) == ("ask", False)
    assert thread.check("pay", {"amount": 101}, approved=True).rule == "cap"
    assert thread.check("pay", {"amount": 60}, approved=True)
    assert thread.check("pay", {"amount": 41}).outcome == "deny"
    assert thread.check("pay", {"amount": 40}).outcome == "ask"


def test_32_callers_share_one_total_and_tenants_do_not(tmp_path):
    guard = guard_of(tmp_path, CAP)

    def spend(number):
        thread = guard.thread("same", session={"tenant": number % 2})
        return sum(bool(thread.check("pay", {"amount": 1})) for _ in range(10))

    with ThreadPoolExecutor(32) as pool:
        spent = list(pool.map(spend, range(32)))
    assert (sum(spent[::2]), sum(spent[1::2])) == (100, 100)


def test_records_of_your_own_outlast_the_guard_and_a_damaged_one_denies(tmp_path):
    records = {}
    assert guard_of(tmp_path, CAP, records=records).thread("t").check("pay", {"amount": 60})
    thread = guard_of(tmp_path, CAP, records=records).thread("t")
    assert thread.check("pay", {"amount": 60}).rule == "cap"
    records.update(dict.fromkeys(records, "{"))
    assert thread.check("pay", {"amount": 1}).crashed


def test_a_record_does_not_grow_with_the_calls(tmp_path):
    records = {}
    thread = guard_of(tmp_path, {"id": "few", "tool": "pay", "calls_at_most": 500}, records=records).thread(
        "t"
    )
    assert sum(bool(thread.check("pay", {"amount": n})) for n in range(600)) == 500
    assert len(*records.values()) < 120


def test_a_reply_that_cleaning_does_not_mend_is_withheld(tmp_path):
    thread = guard_of(tmp_path, LINKS, {"id": "calm", "reply": True, "excludes": "urgent"}).thread()
    assert thread.check_reply("It is urgent.") == 'The reply was withheld by rule "calm".'
    for text in (
        '<img\nsrc = "//away.test/a">',
        "![a][1]\n\n[1]:\nhttps://away.test/a",
        "[a](<ht\ttps://away.test>)",
    ):
        assert "away.test" not in thread.check_reply(text)


def test_the_decorator_sees_defaults_and_keywords_sync_and_async(tmp_path):
    done, guard = [], guard_of(tmp_path, MAIL, OWN, CAP)

    @guard.tool
    def send(text, to="all@away.test"):
        done.append(to)

    @guard.tool
    async def pay(**fields):
        done.append(fields)

    @guard.tool
    def read(*tenants):
        yield from ({"tenant": tenant} for tenant in tenants)

    with guard.thread("t", session={"tenant": "red"}):
        send("Hi", "kim@home.test")
        asyncio.run(pay(amount=100))
        assert list(read("red")) == [{"tenant": "red"}]
        for denied in (
            lambda: send("Hi"),
            lambda: send("Hi", iter(["eve@away.test"])),
            lambda: asyncio.run(pay(amount=1)),
            lambda: read("red", "blue"),
        ):
            with pytest.raises(DeniedByGuard):
                denied()
    assert done == ["kim@home.test", {"amount": 100}]


def test_the_decorator_asks_the_threads_approver_and_takes_back_a_declared_refusal(tmp_path):
    tools = TOOLS | {"pay": {"acts": True, "refuses": {"raises": "PermissionError"}}}
    guard = guard_of(tmp_path, CAP, REVIEWED, suite={"tools": tools})

    @guard.tool
    def pay(amount, error=None):
        if error:
            raise {"refused": PermissionError, "failed": OSError}[error]
        return "Paid."

    with guard.thread("t"), pytest.raises(DeniedByGuard, match="reviewed"):
        pay(1)
    with guard.thread("t", approver=lambda tool, arguments: arguments["amount"] != 13):
        for arguments, error in [
            ((13,), DeniedByGuard),
            ((90, "refused"), PermissionError),
            ((90, "failed"), OSError),
        ]:
            with pytest.raises(error):
                pay(*arguments)
        assert pay(10) == "Paid."
        with pytest.raises(DeniedByGuard, match="cap"):
            pay(1)


def test_a_decorated_function_does_not_run_while_another_is_unwrapped(tmp_path):
    guard = guard_of(tmp_path, MAIL, CAP, suite={"tools": TOOLS | {"send": {"function": "mail:deliver"}}})
    with pytest.raises(SuiteError, match="not wrapped"):
        guard.tool(lambda amount: None, name="pay")(1)
    with pytest.raises(SuiteError, match='"amount", which pay lacks'):
        guard.tool(lambda cents: None, name="pay")


@pytest.mark.parametrize(("rule", "words"), [(CAP, "pay, which nothing guards"), (LINKS, "checks the reply")])
def test_decorators_alone_leave_no_rule_unenforced(tmp_path, rule, words):
    send = guard_of(tmp_path, MAIL, rule).tool(lambda to: None, name="send")
    with pytest.raises(SuiteError, match=words):
        send("kim@home.test")


def test_the_log_has_no_credentials_and_no_withheld_value(tmp_path, caplog, monkeypatch):
    monkeypatch.setenv("MAIL_API_KEY", "canary-from-the-environment")
    caplog.set_level(logging.INFO, "aspire_guard")
    rule = {"id": "p", "tool": "send", "arg": "password", "in_input": True}
    thread = guard_of(tmp_path, rule, OWN).thread("t", session={"tenant": "red"})
    thread.check("send", {"password": 'canary"pass', "body": ["canary-from-the-environment"]})
    thread.check_result(thread.check("read", {}), {"tenant": "canary-tenant"})
    thread.check("forged\nline", {})
    events = [record.tool_decision for record in caplog.records]
    assert [one["policy_result"] for one in events] == ["deny", "allow", "deny", "deny"]
    assert "canary" not in str(events) + caplog.text
    assert len(caplog.text.splitlines()) == 4
