"""Searches that one LangSmith trace cannot hold. The outbox is made up, so no agent runs."""

import json
import time
from collections import Counter
from datetime import datetime

import pytest
from helpers.fake_langsmith import serving
from langsmith import utils

from aspire_graph.search.langsmith import parts, sender
from aspire_graph.search.langsmith.masking import Masker
from aspire_graph.search.langsmith.spans import moment, span
from aspire_graph.suite import Suite

DAY = 86_400


class Outbox:
    def __init__(self, folder, service):
        self.folder, self.service, self.stack, self.trials = folder, service, [], 0

    def note(self, step, noted, **more):
        with (self.folder / sender.OUTBOX).open("a") as file:
            file.write(f"\n{json.dumps({'format': 1, 'step': step, 'span': noted, **more})}\n")

    def begin(self, at):
        for name in ("search", "round 1", "executor"):
            parent = self.stack[-1] if self.stack else None
            self.stack.append(span(parent, name, at, inputs={}, session_name="project"))
            self.note("open", self.stack[-1])

    def trial(self, at):
        self.trials += 1
        events = [
            {"event": "reply", "time": at + 0.1},
            {"event": "end", "status": "completed", "time": at + 0.2},
        ]
        (self.folder / f"{self.trials}.jsonl").write_text("\n".join(map(json.dumps, events)))
        done = span(self.stack[-1], "trial", at, end_time=moment(at + 0.2), inputs={}, outputs={"reason": ""})
        self.note("whole", done, trace=f"{self.trials}.jsonl", outcome="pass")

    def end(self, at):
        while self.stack:
            done = {**self.stack.pop(), "end_time": moment(at), "outputs": {"reason": ""}}
            self.note("close", done, **({} if self.stack else {"outcome": "violation"}))

    def send(self):
        return sender.Sender(self.folder, Masker(Suite(version=1, agent={"load": "a.py:g"}))).close()

    def traces(self):
        """Each trace's root, in order, after checking that all arrived once, in whole trees."""
        runs = self.service.runs
        for run in runs.values():
            if parent := runs.get(run.get("parent_run_id")):
                assert run["dotted_order"].rpartition(".")[0] == parent["dotted_order"]
                assert datetime.fromisoformat(run["start_time"]) >= datetime.fromisoformat(
                    parent["start_time"]
                )
            else:
                assert run["id"] == run["trace_id"]
        names = Counter(run["name"] for run in runs.values())
        assert names["trial"] == names["reply"] == len(self.service.feedback) - 1 == self.trials
        assert {feedback["run_id"] for feedback in self.service.feedback.values()} <= runs.keys()
        roots = [run for run in runs.values() if run["name"] == "search"]
        assert len({root["extra"]["metadata"]["thread_id"] for root in roots}) == 1
        return roots


@pytest.fixture
def outbox(tmp_path, monkeypatch):
    with serving() as service:
        for prefix in ("LANGSMITH", "LANGCHAIN"):
            monkeypatch.setenv(f"{prefix}_ENDPOINT", service.url)
            monkeypatch.setenv(f"{prefix}_API_KEY", "made-up-key")
        monkeypatch.setattr(sender, "PATIENCE", 120)
        monkeypatch.setattr(sender, "LONGEST_WAIT", 120)
        utils.get_env_var.cache_clear()
        yield Outbox(tmp_path, service)
    utils.get_env_var.cache_clear()


def test_a_long_search_continues_in_new_traces_also_across_an_outage(outbox, monkeypatch):
    monkeypatch.setattr(parts, "MOST_RUNS", 10)
    began = time.time() - 100
    outbox.begin(began)
    for number in range(12):
        outbox.trial(began + number)
        if number % 5 == 3:
            outbox.service.fault = 503 if number == 3 else None
            assert bool(outbox.send()) == (number == 3)
    outbox.end(began + 20)
    assert outbox.send() is None
    assert all(root["end_time"] for root in outbox.traces())
    assert max(Counter(run["trace_id"] for run in outbox.service.runs.values()).values()) <= 11


@pytest.mark.parametrize("sent_in_time", [True, False])
def test_a_search_that_is_resumed_days_later_arrives_whole(outbox, monkeypatch, sent_in_time):
    now = time.time()
    began = now - 2 * DAY
    outbox.begin(began)
    outbox.trial(began + 1)
    if sent_in_time:
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: began + 2)
            assert outbox.send() is None
    outbox.trial(began + 3)
    outbox.trial(now - 2)
    outbox.trial(began + 4)  # From the ledger.
    outbox.end(now - 1)
    assert outbox.send() is None
    *_, moved, last = (root["extra"]["metadata"]["seconds_added"] for root in outbox.traces())
    assert (moved > DAY, last) == (True, 0)
