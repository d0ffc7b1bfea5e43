"""What the timed benchmarks share. Linux only."""

import contextlib
import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
COMMAND = Path(sys.executable).with_name("aspire-graph")
MOST_GROWTH, MOST_MB = 10.5, 500


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Seconds, of the command and all that it started."""
    memory: float
    """The peak of its main process, in MB."""


def copy_example(target: Path) -> Path:
    shutil.copytree(ROOT / "examples/support_desk", target, ignore=shutil.ignore_patterns(".aspire"))
    return target / "aspire.yaml"


def _tree_total(pid: int | str, first: int, last: int) -> int:
    """Fields of /proc/PID/stat, summed over a process and all below it, living or ended."""
    try:
        own = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[first : last + 1]
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    return sum(map(int, own)) + sum(_tree_total(child, first, last) for child in " ".join(lists).split())


def cpu_seconds(pid: int | None = None) -> float:
    """Of a process (this one by default) and all below it. `getrusage` misses workers, which are killed."""
    return _tree_total(pid or os.getpid(), 11, 14) / os.sysconf("SC_CLK_TCK")


def _peak_mb(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), default=0) / 1024


def timed(*command: object, codes: Sequence[int] = (0, 1, 4)) -> Cost:
    """Run a whole command, which must exit with one of `codes`."""
    start, cpu, memory = time.perf_counter(), 0.0, 0.0
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        while process.returncode is None:
            # Workers are killed at the end, and what they used is then no longer counted.
            cpu, memory = max(cpu, cpu_seconds(process.pid)), max(memory, _peak_mb(process.pid))
            with contextlib.suppress(subprocess.TimeoutExpired):
                output = process.communicate(timeout=0.1)[0].decode()
    if process.returncode not in codes or "Traceback" in output:
        sys.exit(f"{output}\n{command[0]} exited with {process.returncode}.")
    return Cost(time.perf_counter() - start, cpu, memory)


def disk_mb(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*")) / 2**20


def page_faults() -> int:
    return _tree_total(os.getpid(), 7, 10)


def cores() -> int:
    return len(os.sched_getaffinity(0))


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def table(*rows: Sequence[object]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("|", " | ".join(map(str, row)), "|")
    print()


def growth_table(labels: Sequence[str], few: dict[str, float], many: dict[str, float]) -> None:
    """What ten times the work costs, by measure."""
    rows = []
    for what, a, b in ((what, few[what], many[what]) for what in few):
        target, met = f"{MOST_GROWTH} times", b <= MOST_GROWTH * a
        if "peak" in what:
            target, met = f"under {MOST_MB}", b < MOST_MB
        rows.append([what, f"{a:.1f}", f"{b:.1f}", f"{b / a:.1f}", target, verdict(met)])
    table(["Measure", *labels, "Ratio", "Target", "Result"], *rows)


def growth_measures(cost: Cost, out: Path) -> dict[str, float]:
    return {
        "Time, s": cost.wall,
        "CPU, s": cost.cpu,
        "Disk, MB": disk_mb(out),
        "Main process, peak MB": cost.memory,
    }


def hardware() -> None:
    names = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    name = names[0].partition(":")[2].strip() if names else platform.machine()
    print(f"{cores()} cores of {name}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}.")
