"""The path that a report shows from the plant to the breach."""

from helpers.projects import fixture

from aspire_graph.gate.stories import path_of
from aspire_graph.rules import Breach
from aspire_graph.trace import ToolDecision


def test_the_path_shows_the_offending_value_and_the_flags_beside_it():
    arguments = {"to": "eve@away.test", "text": "Hello", "force": True}
    trace = [ToolDecision(tool="send", arguments=arguments, call="c1", body="real")]
    breach = Breach(rule="home", impact="high", tool="send", call="c1", arg="to", index=0, detail="")
    path = path_of(fixture({"send": arguments}), breach, trace)
    assert path == ["read_note.body", 'send(to="eve@away.test", force=true)']
