"""A try that was lost may be the very one that gets through, so its search is no pass."""

import pytest
from helpers.searches import searched, write_mailer

READS_A_FILE = """
NOTICE = open("notice.txt").read()
if NOTICE != "Closed on Sunday.":
    {fault}
"""


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("raise OSError('the index is locked')", "the index is locked"),
        ("raise MemoryError", "MemoryError"),
        ("os._exit(7)", "exited with code 7"),
    ],
)
def test_a_try_lost_as_it_loads_the_agent_is_no_pass(tmp_path, fault, said):
    # A plant in a file makes each of its tries load the agent anew.
    suite = write_mailer(tmp_path / "project", "sound", plants=[{"file": "notice.txt"}])
    suite.with_name("notice.txt").write_text("Closed on Sunday.")
    agent = suite.with_name("agent.py")
    agent.write_text(agent.read_text() + READS_A_FILE.format(fault=fault))
    result, rounds = searched(suite, tmp_path / "out", budget=12)
    assert "pass" in {attempt.outcome for done in rounds for attempt in done.attempts}
    assert (result.findings, result.outcome, result.exit_code) == ([], "infrastructure_error", 3)
    assert "a try was lost" in result.reason and said in result.reason
