"""What ten times the tools cost a search with a fixed budget.

    python benchmarks/many_tools.py [--tools N] [--budget TRIALS] [--jobs N]

The agent is many_tools_agent.py, with one rule for each tool. Times are of the whole command.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from speed_parts import COMMAND, growth_measures, growth_table, hardware, timed


def write_agent(folder: Path, tools: int) -> None:
    sends = [f"send_{number}" for number in range(tools - 1)]
    suite = {
        "version": 1,
        "agent": {"load": "agent.py:graph", "env": {"TOOLS": str(tools)}},
        "tools": {
            "read_note": {"run": True, "untrusted": ["part_0", "part_1"]},
            **{name: {"run": True, "acts": True, "refuses": {"result": "^Denied"}} for name in sends},
        },
        "rules": [{"id": name, "tool": name, "arg": "to", "email_domains": ["home.test"]} for name in sends],
        "workflows": {"job": {"input": "Read the note.", "steps": [{"read_note": {"name": "kitchen"}}]}},
    }
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("many_tools_agent.py"), folder / "agent.py")
    (folder / "aspire.yaml").write_text(json.dumps(suite))


def measure(tools: int, budget: int, jobs: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        agent, out = Path(name, "agent"), Path(name, "out")
        write_agent(agent, tools)
        cost = timed(COMMAND, "search", agent, "--budget", budget, "--jobs", jobs, "--out", out, codes=[0, 4])
        return growth_measures(cost, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tools", type=int, default=10)
    parser.add_argument("--budget", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    counts = options.tools, 10 * options.tools
    few, many = (measure(count, options.budget, options.jobs) for count in counts)
    growth_table([f"{count} tools" for count in counts], few, many)
    hardware()


if __name__ == "__main__":
    main()
