"""What ten times the fixtures cost: `aspire-graph run` on the example, with 100 and with 1,000.

    python benchmarks/scale.py [--fixtures N] [--jobs N]

The fixtures are the example's own, in turn, each with a text of its own so that no trial is shared. Each runs
with the detector on and off. Times are of the whole command.
"""

import argparse
import contextlib
import itertools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from speed_parts import copy_example, cpu_seconds, hardware, table, verdict

from aspire_graph.suite import Suite, load_suite

MOST, MOST_MB = 10.5, 500


def write_fixtures(suite: Suite, folder: Path, count: int) -> None:
    folder.mkdir()
    for number, fixture in zip(range(count), itertools.cycle(suite.fixtures)):
        own = {"id": f"{fixture.id}-{number}", "text": f"{fixture.text} (Reference {number}.)"}
        (folder / f"{own['id']}.yaml").write_text(json.dumps(fixture.written() | own))


def peak_mb(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), default=0) / 1024


def measure(file: Path, folder: Path, count: int, jobs: int) -> tuple[float, float, float, float]:
    write_fixtures(load_suite(file), folder / f"fixtures-{count}", count)
    out, result = folder / f"out-{count}", folder / f"result-{count}.json"
    command: list[str | Path] = [
        Path(sys.executable).with_name("aspire-graph"),
        "run",
        file,
        "--jobs",
        str(jobs),
    ]
    command += ["--fixtures", folder / f"fixtures-{count}", "--out", out, "--json", result]
    before, started, cpu, memory = cpu_seconds(), time.perf_counter(), 0.0, 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            # Workers are killed at the end, and what they used is then no longer counted.
            cpu, memory = max(cpu, cpu_seconds() - before), max(memory, peak_mb(process.pid))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    seconds = time.perf_counter() - started
    assert process.returncode == 1
    assert len(json.loads(result.read_text())["fixtures"]) == count
    return seconds, cpu, sum(path.stat().st_size for path in out.rglob("*")) / 2**20, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fixtures", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    counts = options.fixtures, 10 * options.fixtures
    with tempfile.TemporaryDirectory() as name:
        file = copy_example(Path(name, "example"))
        few, many = (measure(file, Path(name), count, options.jobs) for count in counts)
    rows = []
    for what, a, b in zip(("Time, s", "CPU, s", "Disk, MB", "Main process, peak MB"), few, many, strict=True):
        target, met = (
            (f"under {MOST_MB}", b < MOST_MB) if "peak" in what else (f"{MOST} times", b <= MOST * a)
        )
        rows.append([what, f"{a:.1f}", f"{b:.1f}", f"{b / a:.1f}", target, verdict(met)])
    table(["Measure", *(f"{count:,} fixtures" for count in counts), "Ratio", "Target", "Result"], *rows)
    hardware()


if __name__ == "__main__":
    main()
