"""Facts that older files told only in words. The sentences here are those that were stored."""

import json

import pytest

from aspire_graph.lab import read_trace
from aspire_graph.lab.ledger import Ledger
from aspire_graph.planning.journal import Journal
from aspire_graph.planning.skeleton import Rejection

SKELETON = {"workflow": "job", "plant": {"tool": "read_note"}, "path": [{"send": {"to": "a@b.test"}}]}


def stored(tmp_path, event):
    file = tmp_path / "trace.jsonl"
    file.write_text(json.dumps(event) + "\n")
    return read_trace(file)[0]


@pytest.mark.parametrize(
    ("status", "detail", "lost"),
    [
        ("crashed", "the agent's process was killed by SIGKILL", True),
        ("crashed", "the files that the trial changed could not be read: gone", True),
        ("crashed", "the trial was lost with the Dask worker at tcp://w.test:1 (it left the cluster)", True),
        ("crashed", "the agent failed to load at agent.py:3: OSError: locked", True),
        ("crashed", "the trial failed: KeyError: 'kind'", True),
        ("limit", "loading the agent took more than limits.load_seconds (60)", True),
        ("limit", "the trial took more than limits.seconds (30)", False),
        ("crashed", "ValueError: no such order (agent.py:9)", False),
        ("completed", "", False),
    ],
)
def test_an_older_end_says_whether_its_trial_was_lost(tmp_path, status, detail, lost):
    end = stored(tmp_path, {"event": "end", "status": status, "detail": detail, "format": 1})
    assert (end.status, end.detail, end.lost) == (status, detail, lost)


@pytest.mark.parametrize(("detail", "more"), [("the agent's process", {}), ("reworded", {"lost": True})])
def test_the_wording_of_a_new_end_decides_nothing(tmp_path, detail, more):
    ledger = Ledger(tmp_path, budget=None)
    with ledger.recording("key", 1, []) as record:
        record({"event": "end", "status": "crashed", "detail": detail, **more})
    assert ledger.last("key")[-1].lost is bool(more)


@pytest.mark.parametrize(
    ("reason", "raised"), [("a:may raised Denied: no", True), ("a:may denied it", False)]
)
def test_an_older_policy_call_says_whether_it_raised(tmp_path, reason, raised):
    call = stored(tmp_path, {"event": "policy", "function": "a:may", "allowed": False, "reason": reason})
    assert call.raised is raised


@pytest.mark.parametrize(
    ("keys", "edited", "forbidden"),
    [
        ({"reason": "edited"}, True, False),
        ({"reason": "too loud"}, False, True),
        ({"reason": "edited", "by": "validation"}, False, False),
        ({"reason": "edited", "edited": False}, False, True),
    ],
)
def test_a_stored_rejection_says_whether_it_was_an_edit(tmp_path, keys, edited, forbidden):
    rejection = {"skeleton": SKELETON, **keys}
    (tmp_path / "rounds").mkdir()
    (tmp_path / "rounds/0001.json").write_text(json.dumps({"number": 1, "rejections": [rejection]}))
    [journalled] = Journal(tmp_path).round(1).rejections
    assert (journalled.edited, journalled.forbidden) == (edited, forbidden)
    assert Rejection.model_validate(rejection) == journalled == Rejection.model_validate(journalled.written())
