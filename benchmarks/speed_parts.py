"""What the timed benchmarks share. Linux only."""

import os
import platform
import shutil
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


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


def hardware() -> None:
    names = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    name = names[0].partition(":")[2].strip() if names else platform.machine()
    print(f"{cores()} cores of {name}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}.")
