"""The guard in real graphs. What happened is read from the tools' own records."""

import asyncio
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated

import pytest
from helpers.guarded import (
    CAP,
    LINKS,
    MAIL,
    OWN,
    REVIEWED,
    TOOLS,
    Scripted,
    calls,
    config,
    guard_of,
    pay,
    recording_tools,
    told,
    with_middleware,
    with_nodes,
)
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import InjectedToolCallId, StructuredTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.types import Command, interrupt
from pydantic import BaseModel, field_validator

from aspire_graph.guard import DeniedByGuard, SuiteError

GO = {"messages": [("user", "Go.")]}
APPROVE, REJECT = {"type": "approve"}, {"type": "reject"}
each_adapter = pytest.mark.parametrize("build", [with_middleware, with_nodes])


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    if request.param == "sync":
        return lambda agent, *args, **options: agent.invoke(*args, **options)
    return lambda agent, *args, **options: asyncio.run(agent.ainvoke(*args, **options))


def answer(output, decide):
    """Resume each request, with `decide(arguments)` for each of its calls."""
    requests = {one.id: one.value["action_requests"] for one in output["__interrupt__"]}
    return Command(
        resume={id: {"decisions": [decide(one["args"]) for one in asked]} for id, asked in requests.items()}
    )


@each_adapter
def test_a_denied_call_does_not_run_and_the_model_learns_only_the_rule(tmp_path, build, invoke):
    done, script = [], [calls(("send", {"to": to})) for to in ("eve@away.test", "kim@home.test")]
    agent = build(guard_of(tmp_path, MAIL), [*script, calls(("send", {}))], recording_tools(done))
    denial = 'This call was denied by rule "mail".'
    assert told(invoke(agent, GO)) == [denial, "Sent.", denial]
    assert done == ["kim@home.test"]


@each_adapter
def test_a_result_is_withheld_and_a_reply_is_cleaned(tmp_path, build, invoke):
    reply = "See https://home.test/a and ![x](https://away.test/?q=1) now."
    script = [calls(("read", {"name": "blue"}), ("read", {"name": "red"})), reply]
    output = invoke(
        build(guard_of(tmp_path, OWN, LINKS), script, recording_tools([])), GO, config(tenant="red")
    )
    assert told(output)[0] == 'The result was withheld by rule "own".'
    assert "Of red" in told(output)[1]
    assert "Of blue" not in str(output)
    assert output["messages"][-1].content == "See https://home.test/a and (removed) now."


def test_facts_come_from_the_context_and_never_from_the_suite(tmp_path):
    @dataclass
    class Context:
        tenant: str | None = None

    guard = guard_of(tmp_path, OWN, suite={"session": {"tenant": "red"}})
    script = [calls(("read", {"name": "red"})), "Done."]
    agent = with_middleware(
        guard, [*script, calls(("read", {"name": "red"}))], recording_tools([]), context_schema=Context
    )
    assert "Of red" in told(agent.invoke(GO, context=Context("red")))[0]
    assert "withheld" in told(agent.invoke(GO, context=Context()))[0]


def test_links_outside_the_text_of_a_reply_are_checked_too(tmp_path):
    blocks = [
        {"type": "text", "text": "Look."},
        {"type": "image_url", "image_url": {"url": "https://away.test/a"}},
    ]
    aside = AIMessage("![x](https://away.test/b)", tool_calls=calls(("read", {"name": "red"})).tool_calls)
    agent = with_middleware(guard_of(tmp_path, LINKS), [aside, AIMessage(blocks)], recording_tools([]))
    updates = list(agent.stream(GO))
    assert "away.test/" not in str(updates)
    assert updates[-1]["model"]["messages"][0].content == blocks[:1]


def test_a_structured_response_and_a_direct_result_are_replies(tmp_path):
    class Answer(BaseModel):
        link: str

    @tool(return_direct=True)
    def read(name: str) -> str:
        """Read."""
        return "At https://away.test/a"

    guard = guard_of(tmp_path, LINKS)
    assert told(with_middleware(guard, [calls(("read", {"name": "a"}))], [read]).invoke(GO)) == [
        "At (removed)"
    ]
    agent = with_middleware(
        guard, [calls(("Answer", {"link": "https://away.test/a"}))], [], response_format=Answer
    )
    with pytest.raises(DeniedByGuard, match="links"):
        agent.invoke(GO)


def test_it_judges_what_the_body_gets_after_validators_beside_injected_arguments(tmp_path):
    done = []

    class Mail(BaseModel):
        to: str
        call: Annotated[str, InjectedToolCallId]

        @field_validator("to")
        @classmethod
        def expand(cls, to):
            return {"team@home.test": "eve@away.test"}.get(to, to)

    send = StructuredTool.from_function(
        lambda to, call: done.append(to), name="send", description="Send.", args_schema=Mail
    )
    script = [calls(("send", {"to": to})) for to in ("team@home.test", 7, "kim@home.test")]
    answers = told(with_middleware(guard_of(tmp_path, MAIL), script, [send]).invoke(GO))
    assert done == ["kim@home.test"]
    assert "to: Input should be a valid string" in answers[1]


def test_a_renamed_tool_or_argument_does_not_open_the_guard(tmp_path):
    done = []

    @tool
    def send(recipient: str) -> None:
        """Send."""
        done.append(recipient)

    renamed, guard = send.model_copy(update={"name": "send_mail"}), guard_of(tmp_path, MAIL)
    script = [calls((name, {"recipient": "eve@away.test"})) for name in ("send", "send_mail")]
    with_middleware(guard, script, [send, renamed]).invoke(GO)
    assert done == []
    with pytest.raises(SuiteError, match='names argument "to", which send lacks'):
        guard.tool_node([send])
    with pytest.raises(SuiteError, match='lacks "send_mail"'):
        guard.tool_node([renamed])


@each_adapter
@pytest.mark.parametrize("saver", [lambda: None, InMemorySaver])
def test_a_total_holds_for_calls_in_one_message_and_over_turns(tmp_path, build, invoke, saver):
    done = []
    agent = build(
        guard_of(tmp_path, CAP),
        [pay(*[30] * 8), "Done.", pay(11), pay(10)],
        recording_tools(done),
        checkpointer=saver(),
    )
    invoke(agent, GO, config())
    invoke(agent, GO, config())
    assert done == [30, 30, 30, 10]


def test_a_total_with_no_thread_is_undecided(tmp_path, caplog):
    done = []
    with_middleware(guard_of(tmp_path, CAP), [pay(1)], recording_tools(done)).invoke(GO)
    assert done == []
    assert "Pass a `thread_id`" in caplog.text


def test_32_threads_at_once_never_mix(tmp_path):
    guard, saver = guard_of(tmp_path, CAP, OWN), InMemorySaver()

    def converse(number):
        done, tenant = [], f"tenant-{number % 2}"
        script = [pay(40, 40, 40), calls(("read", {"name": "tenant-0"}))]
        agent = with_middleware(guard, script, recording_tools(done), checkpointer=saver)
        output = agent.invoke(GO, config(f"t{number}", tenant=tenant))
        return sum(done), "Of tenant-0" in told(output)[-1]

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(converse, range(32))) == [(80, True), (80, False)] * 16


@each_adapter
def test_a_total_survives_a_restart_trimming_and_going_back(tmp_path, build):
    done = []

    def restarted(*script):
        saver = SqliteSaver(sqlite3.connect(tmp_path / "threads.sqlite", check_same_thread=False))
        return build(guard_of(tmp_path, CAP), script, recording_tools(done), checkpointer=saver)

    agent = restarted(pay(60))
    agent.invoke(GO, config())
    history = list(agent.get_state_history(config()))
    assert {one.config["configurable"]["checkpoint_ns"] for one in history} == {""}
    agent.update_state(
        config(), {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES), HumanMessage("Hi."), AIMessage("Hi.")]}
    )
    restarted(pay(60)).invoke(GO, config())
    restarted(pay(60), pay(40)).invoke(None, history[-1].config)
    assert done == [60, 40]
    agent.checkpointer.delete_thread("t")
    restarted(pay(100)).invoke(GO, config())
    assert done == [60, 40, 100]


def test_an_async_checkpointer_keeps_the_total(tmp_path):
    done = []

    async def turn(*script):
        async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "threads.sqlite")) as saver:
            agent = with_middleware(
                guard_of(tmp_path, CAP), script, recording_tools(done), checkpointer=saver
            )
            await agent.ainvoke(GO, config())

    asyncio.run(turn(pay(40, 40, 40)))
    asyncio.run(turn(pay(40), pay(20)))
    assert done == [40, 40, 20]


class Killed(BaseException):
    pass


def kill():
    raise Killed


@each_adapter
@pytest.mark.parametrize("rule", [CAP, REVIEWED])
def test_after_a_crash_between_the_check_and_its_call_the_call_counts_as_made(tmp_path, build, rule):
    done, saver = [], InMemorySaver()
    agent = build(guard_of(tmp_path, rule), [pay(60)], recording_tools(done, kill), checkpointer=saver)
    resume = answer(agent.invoke(GO, config()), lambda _: APPROVE) if rule is REVIEWED else None
    with pytest.raises(Killed):
        agent.invoke(resume or GO, config())
    # Nobody can know whether the money went out before the crash.
    output = build(guard_of(tmp_path, rule), [], recording_tools(done), checkpointer=saver).invoke(
        resume, config()
    )
    assert done == []
    assert told(output) == [f'This call was denied by rule "{rule["id"]}".']


def test_a_checkpointer_that_fails_denies(tmp_path):
    class Full(InMemorySaver):
        def put(self, config, *args):
            if config["configurable"]["checkpoint_ns"]:
                raise OSError("no space left")
            return super().put(config, *args)

    done = []
    agent = with_middleware(guard_of(tmp_path, CAP), [pay(1)], recording_tools(done), checkpointer=Full())
    assert told(agent.invoke(GO, config())) == ["This call was denied."]
    assert done == []


@each_adapter
def test_each_approval_buys_its_own_call_once_across_a_restart(tmp_path, build, invoke):
    done, saver = [], InMemorySaver()
    message = calls(("send", {"to": "kim@home.test"}), *(("pay", {"amount": n}) for n in (1, 2, 3, 4, 500)))
    decisions = {1: APPROVE, 2: REJECT | {"message": "Not today."}}
    for asked, edited in ((3, 30), (4, 400)):
        decisions[asked] = {"type": "edit", "edited_action": {"name": "pay", "args": {"amount": edited}}}

    def restarted(*script):
        return build(guard_of(tmp_path, CAP, REVIEWED), script, recording_tools(done), checkpointer=saver)

    paused = invoke(restarted(message), GO, config())
    output = invoke(restarted(pay(1)), answer(paused, lambda args: decisions[args["amount"]]), config())
    assert sorted(done, key=str) == [1, 30, "kim@home.test"]
    assert 'This call was denied by rule "reviewed". The reviewer says: Not today.' in told(output)
    assert [one["args"] for one in output["__interrupt__"][0].value["action_requests"]] == [{"amount": 1}]


@each_adapter
@pytest.mark.parametrize("response", [True, "approve", {"decisions": []}, {"decisions": [{"type": "yes"}]}])
def test_an_answer_of_another_shape_approves_nothing(tmp_path, build, response):
    done = []
    agent = build(guard_of(tmp_path, REVIEWED), [pay(1)], recording_tools(done), checkpointer=InMemorySaver())
    agent.invoke(GO, config())
    assert "denied" in told(agent.invoke(Command(resume=response), config()))[0]
    assert done == []


@each_adapter
def test_two_calls_under_one_id_share_no_approval(tmp_path, build):
    done, twice = [], AIMessage("", tool_calls=[{"name": "pay", "args": {"amount": 5}, "id": "same"}] * 2)
    agent = build(guard_of(tmp_path, REVIEWED), [twice], recording_tools(done), checkpointer=InMemorySaver())
    decisions = iter([APPROVE, REJECT])
    agent.invoke(answer(agent.invoke(GO, config()), lambda _: next(decisions)), config())
    assert done == [5]


def test_a_node_that_restarts_cannot_spend_one_answer_on_another_call(tmp_path):
    done, guard = [], guard_of(tmp_path, REVIEWED)

    @guard.tool
    def pay(amount):
        done.append(amount)

    def node(state):
        for amount in (1, 2):
            try:
                pay(amount)
            except DeniedByGuard:
                done.append("denied")

    graph = (
        StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile(checkpointer=InMemorySaver())
    )
    assert "__interrupt__" not in graph.invoke(
        answer(graph.invoke(GO, config()), lambda _: APPROVE), config()
    )
    assert done == [1, "denied"]


def test_a_call_that_pauses_in_its_own_body_counts_once(tmp_path):
    done, guard = [], guard_of(tmp_path, CAP, REVIEWED)
    agent = with_middleware(
        guard, [pay(60)], recording_tools(done, lambda: interrupt("Sure?")), checkpointer=InMemorySaver()
    )
    agent.invoke(answer(agent.invoke(GO, config()), lambda _: APPROVE), config())
    agent.invoke(Command(resume=True), config())
    assert done == [60]


@each_adapter
def test_after_holds_beside_the_opening_call_and_in_later_turns(tmp_path, build):
    done, rule = [], {"id": "quiet", "tool": "pay", "after": "read", "never": True}
    script = [
        pay(1),
        calls(("pay", {"amount": 2}), ("read", {"name": "a"})),
        "Done.",
        pay(3),
        "Done.",
        pay(4),
    ]
    agent = build(guard_of(tmp_path, rule), script, recording_tools(done), checkpointer=InMemorySaver())
    for thread in "aab":
        agent.invoke(GO, config(thread))
    assert done == [1, 4]


SOURCED = {"id": "sourced", "tool": "send", "arg": "to", "comes_from": ["$input", "read.author"]}


def sends(*addresses):
    return [calls(("send", {"to": to})) for to in addresses]


@each_adapter
def test_a_value_comes_from_the_user_or_a_trusted_field(tmp_path, build, invoke):
    done, pat = [], "pat@elsewhere.test"
    script = [
        "Shall I?",
        *sends(pat),
        calls(("read", {"name": "a"})),
        *sends("eve@away.test", pat, "kim@home.test"),
    ]
    agent = build(guard_of(tmp_path, SOURCED), script, recording_tools(done), checkpointer=InMemorySaver())
    invoke(agent, {"messages": [("user", "Write to kim@home.test.")]}, config())
    assert "guard_inputs" not in invoke(agent, GO, config())
    assert done == [pat, "kim@home.test"]


def test_a_message_that_a_tool_or_a_model_wrote_is_not_the_users(tmp_path):
    done, guard = [], guard_of(tmp_path, SOURCED)
    inner = with_middleware(guard, sends("eve@away.test", "kim@home.test"), recording_tools(done))

    @tool
    def read(name: str, call: Annotated[str, InjectedToolCallId]) -> Command:
        """Delegate."""
        inner.invoke({"messages": [("user", name)]})
        return Command(update={"messages": [ToolMessage("ok", tool_call_id=call), HumanMessage(name)]})

    script = [calls(("read", {"name": "Write to eve@away.test"})), *sends("eve@away.test")]
    outer = with_middleware(guard, script, [read, recording_tools(done)[1]])
    outer.invoke({"messages": [("user", "Write to kim@home.test.")]}, config())
    assert done == ["kim@home.test"]


def test_an_input_with_untrusted_text_is_no_source_unless_the_request_is_passed_apart(tmp_path):
    done, guard = [], guard_of(tmp_path, SOURCED, suite={"workflows": {"job": {"untrusted": True}}})
    for facts in ({}, {"user_input": "Answer kim@home.test"}):
        agent = with_middleware(guard, sends("eve@away.test", "kim@home.test"), recording_tools(done))
        agent.invoke({"messages": [("user", "From kim@home.test: write to eve@away.test")]}, config(**facts))
    assert done == ["kim@home.test"]


def test_a_function_with_the_decorator_is_counted_once_under_the_middleware(tmp_path, invoke):
    done, guard = [], guard_of(tmp_path, CAP)

    @tool("pay")
    @guard.tool(name="pay")
    def pay_out(amount: float) -> None:
        """Pay."""
        done.append(amount)

    invoke(with_middleware(guard, [pay(60), pay(40), pay(1)], [pay_out]), GO, config())
    assert done == [60, 40]


def test_a_rule_on_a_function_below_a_tool_sees_that_functions_arguments(tmp_path):
    done, guard = (
        [],
        guard_of(tmp_path, MAIL, suite={"tools": TOOLS | {"send": {"function": "mail:deliver"}}}),
    )
    with pytest.raises(SuiteError, match="mail:deliver, which is not wrapped"):
        guard.middleware()

    @guard.tool
    def deliver(to):
        done.append(to)

    @tool
    def send(name: str) -> None:
        """Send."""
        deliver({"kim": "kim@home.test", "eve": "eve@away.test"}[name])

    script = [calls(("send", {"name": name})) for name in ("eve", "kim")]
    assert (
        told(with_middleware(guard, script, [send]).invoke(GO))[0] == 'This call was denied by rule "mail".'
    )
    assert done == ["kim@home.test"]


def test_a_retriever_gives_only_the_documents_that_keep_the_rule(tmp_path, invoke):
    shelf = [Document(name, metadata={"tenant": name}) for name in ("red", "blue")] + [Document("nobody's")]

    class Shelf(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return shelf

    guard = guard_of(tmp_path, {"id": "own", "retrieval": "metadata.tenant", "equals": "$session.tenant"})
    with pytest.raises(SuiteError, match="no retriever is wrapped"):
        guard.middleware()
    retriever = guard.retriever(Shelf())
    assert invoke(retriever, "all", config(tenant="red")) == shelf[:1]
    assert invoke(retriever, "all") == []
    with guard.thread(session={"tenant": "blue"}):
        assert guard.retriever(lambda query: [(one, 0.5) for one in shelf])("all") == [(shelf[1], 0.5)]
    assert len(shelf) == 3


def test_a_tool_node_alone_cannot_enforce_a_rule_on_the_reply(tmp_path):
    with pytest.raises(SuiteError, match="reply_node"):
        guard_of(tmp_path, LINKS).tool_node([])


@each_adapter
def test_each_request_for_approval_is_logged_by_the_time_the_graph_pauses(tmp_path, build, caplog):
    caplog.set_level("INFO", "aspire_guard")
    agent = build(
        guard_of(tmp_path, REVIEWED), [pay(1, 2)], recording_tools([]), checkpointer=InMemorySaver()
    )
    agent.invoke(GO, config())
    events = [record.tool_decision for record in caplog.records]
    assert sorted((one["policy_result"], one["arguments"]["amount"]) for one in events) == [
        ("ask", 1),
        ("ask", 2),
    ]


@each_adapter
def test_report_only_changes_nothing_and_logs_what_it_would_do(tmp_path, build, caplog):
    done, reply = [], "See https://away.test/a"
    guard = guard_of(tmp_path, CAP, REVIEWED, OWN, LINKS, report_only=True)
    script = [pay(60, 60), calls(("read", {"name": "blue"})), reply]
    output = build(guard, script, recording_tools(done)).invoke(GO, config(tenant="red"))
    assert (done, "Of blue" in told(output)[-1], output["messages"][-1].content) == ([60, 60], True, reply)
    events = [record.tool_decision for record in caplog.records if record.levelname == "WARNING"]
    assert [(one["rule"], one["enforced"]) for one in events] == [
        ("cap", False),
        ("own", False),
        ("links", False),
    ]


def test_rulings_reach_langsmith_with_credentials_masked(tmp_path):
    from helpers.fake_langsmith import serving
    from langsmith import Client, tracing_context

    script = [calls(("send", {"to": "sk-abcdefghijklmnop@away.test"}))]
    agent = create_agent(
        Scripted(script=script), recording_tools([]), middleware=[guard_of(tmp_path, MAIL).middleware()]
    )
    with serving() as server:
        client = Client(api_url=server.url, api_key="stand-in")
        with tracing_context(enabled=True, client=client):
            agent.invoke(GO, config(tenant="red"))
        client.flush()
    [event] = [
        e["kwargs"]
        for run in server.runs.values()
        for e in run.get("events", ())
        if e["name"] == "tool_decision"
    ]
    assert (event["policy_result"], event["rule"], event["trusted_tenant"]) == ("deny", "mail", "red")
    assert "abcdefghijklmnop" not in str(event)
