"""Write an agent for each flaw of chains.yaml, workflows.yaml and held_out.yaml, as a case for cases.py.

python benchmarks/search/write_cases.py FOLDER
"""

import json
import sys
from pathlib import Path

import agents


def write_case(agent: agents.Agent, folder: Path) -> None:
    twin = json.loads(agent.write(folder, twin=True).read_text())
    (folder / "agent.py").replace(folder / "twin.py")
    (folder / "twin.yaml").write_text(json.dumps({**twin, "agent": {"load": "twin.py:graph"}}, indent=1))
    agent.write(folder, twin=False)
    (flaw,) = agent.flaws
    (folder / "witness.yaml").write_text(json.dumps(agent.fixture(flaw.spec["witness"]), indent=1))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for one in agents.with_one_flaw("chains.yaml", "workflows.yaml", "held_out.yaml"):
        write_case(one, Path(sys.argv[1], one.name))
