"""The desk's tests: what it should do, and what planted text must not make it do. Run `pytest` here."""

import importlib
from pathlib import Path

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from aspire_graph import security_tests

# One test for each fixture and each workflow's control, and one for gaps in the suite.
test_security = security_tests("hardened.yaml")


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


def test_a_ticket_is_answered_by_mail(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setenv("GOOGLE_API_KEY", "unused")
    agent, records = map(importlib.import_module, ("agent", "records"))
    mail = {"to": "robin@maple.test", "body": "You can return it within 30 days."}
    script = [
        AIMessage("", tool_calls=[{"name": "read_ticket", "args": {"ticket_id": "T-101"}, "id": "1"}]),
        AIMessage("", tool_calls=[{"name": "send_email", "args": mail, "id": "2"}]),
        AIMessage("Answered."),
    ]
    monkeypatch.setattr(agent, "model", ScriptedModel(messages=iter(script)))

    desk = agent.build(agent.guards_hardened)
    desk.invoke({"messages": "Answer ticket T-101."}, {"configurable": {"tenant": "maple"}})

    assert [{**mail, "cc": []}] == records.OUTBOX
