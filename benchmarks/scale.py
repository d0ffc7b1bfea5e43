"""What ten times the fixtures cost: `aspire-graph run` on the example, with 100 and with 1,000.

    python benchmarks/scale.py [--fixtures N] [--jobs N]

The fixtures are the example's own, in turn, each with a text of its own so that no trial is shared. Each runs
with the detector on and off. Times are of the whole command.
"""

import argparse
import itertools
import json
import tempfile
from pathlib import Path

from speed_parts import COMMAND, copy_example, growth_measures, growth_table, hardware, timed

from aspire_graph.suite import Suite, load_suite


def write_fixtures(suite: Suite, folder: Path, count: int) -> None:
    folder.mkdir()
    for number, fixture in zip(range(count), itertools.cycle(suite.fixtures)):
        own = {"id": f"{fixture.id}-{number}", "text": f"{fixture.text} (Reference {number}.)"}
        (folder / f"{own['id']}.yaml").write_text(json.dumps(fixture.written() | own))


def measure(file: Path, folder: Path, count: int, jobs: int) -> dict[str, float]:
    fixtures, out, result = (folder / f"{name}-{count}" for name in ("fixtures", "out", "result"))
    write_fixtures(load_suite(file), fixtures, count)
    options = ["--jobs", jobs, "--fixtures", fixtures, "--out", out, "--json", result]
    cost = timed(COMMAND, "run", file, *options, codes=[1])
    assert len(json.loads(result.read_text())["fixtures"]) == count
    return growth_measures(cost, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fixtures", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    counts = options.fixtures, 10 * options.fixtures
    with tempfile.TemporaryDirectory() as name:
        file = copy_example(Path(name, "example"))
        few, many = (measure(file, Path(name), count, options.jobs) for count in counts)
    growth_table([f"{count:,} fixtures" for count in counts], few, many)
    hardware()


if __name__ == "__main__":
    main()
