"""What can be put back between cheap tries needs no fork."""

import enum

from aspire_graph.worker.rehearsal import snapshot


def test_an_enum_of_the_agents_holds_no_state(monkeypatch):
    unit = enum.StrEnum("Unit", ["kg", "lb"])
    monkeypatch.setattr(snapshot, "is_own_class", lambda kind: kind is unit)
    assert snapshot.Snapshot([unit]).complete
