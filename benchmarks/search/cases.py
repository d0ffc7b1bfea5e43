"""Count the trials that a search needs to find the one flaw of each agent in a folder of cases.

    python benchmarks/search/cases.py CASES RESULTS.jsonl [--budget N] [--seeds N ...] [--variant NAME]

A case is a folder with agent.py, aspire.yaml, twin.yaml for the mended agent, and witness.yaml, a fixture
that shows the flaw. Each result is appended to RESULTS.jsonl, and the same command goes on where it stopped.
Use a new file after changing any code.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from aspire_graph.errors import AspireError
from aspire_graph.lab import Lab
from aspire_graph.search import Search, Settings
from aspire_graph.suite import load_suite

VARIANTS: dict[str, dict[str, Any]] = {
    "full": {},
    "no-feedback": {"feedback": False},
    "no-graph": {"steered": False},
}
SUITE = "aspire.yaml"
MENDED_BUDGET = 40
"""Of the search between the two that `--memory` compares. It only has to show that memory outlasts a fix."""

Row = dict[str, Any]


def twin_of(case: Path) -> Path | None:
    return next((case / name for name in ("twin.yaml", "sound.yaml") if (case / name).exists()), None)


def searched(suite: Path, out: Path, **settings: Any) -> Row:
    """It stops after the round of its first finding."""
    with Search.start(Settings(suite=suite, **settings), out, jobs=1) as search:
        while (status := search.run("round")).next and not any((out / "runs").glob(_findings(search))):
            pass
        result, rounds = search.result(), search.rounds()
        return {
            "findings": [finding.written() for finding in search.findings()],
            "trials": status.spent,
            "cheap_tries": sum(done.rehearsals.count for done in rounds),
            "ended": result and result.ended,
            "outcome": result.outcome if result else "violation",
            "reason": result and result.reason,
        }


def _findings(search: Search) -> str:
    return f"{search.run_id}/findings/*.yaml"


def searched_by(program: str, suite: Path, out: Path, budget: int, seed: int) -> Row:
    """Another installation is only known by its command line, so it runs to its end."""
    report = out.with_name("report.json")
    options = [f"--budget={budget}", f"--seed={seed}", f"--out={out}", f"--json={report}", "--jobs=1"]
    done = subprocess.run([program, "search", suite, "--no-memory", *options], capture_output=True, text=True)
    if not report.exists():
        raise AspireError(f"{program} exited {done.returncode}: {done.stderr.strip()[-300:]}")
    result = json.loads(report.read_text(encoding="utf-8"))
    return {
        key: result.get(key) for key in ("findings", "trials", "cheap_tries", "ended", "outcome", "reason")
    }


def first_finding(row: Row) -> Row:
    first = min(row.pop("findings"), key=lambda finding: finding["found_at"], default=None)
    return {**row, "found_at": first and first["found_at"], "asks": first and first["fixture"]["asks"]}


def put_back(suite: Path, twin: Path, out: Path, budget: int, seed: int) -> Row:
    """Search the agent, then its twin in its place, then the agent again, with one memory."""
    flawed, rows = suite.read_bytes(), []
    for text, most in ((flawed, budget), (twin.read_bytes(), min(budget, MENDED_BUDGET)), (flawed, budget)):
        suite.write_bytes(text)
        rows.append(first_finding(searched(suite, out, budget=most, seed=seed)))
        if rows[0]["found_at"] is None:
            return rows[0]
    return {**rows[2], "first_found_at": rows[0]["found_at"], "mended_found_at": rows[1]["found_at"]}


def witnessed(case: Path, copy: Path, out: Path) -> Row:
    """Whether the witness breaks a rule of the agent, and none of its twin."""
    folder = out.with_name("witness")
    if (case / "witness").is_dir():
        shutil.copytree(case / "witness", folder)
    else:
        folder.mkdir()
        shutil.copy(case / "witness.yaml", folder)
    broke = []
    for suite in filter(None, (copy / SUITE, twin_of(copy))):
        with Lab(load_suite(suite, fixtures=folder), out=out, jobs=1) as lab:
            broke.append(any(lab.trial(one, detector=True).breaches for one in lab.suite.fixtures))
    return {"holds": broke == [True, False]}


def measure(case: Path, key: Row) -> Row:
    """On a copy without the witness, so that no search can read it and the case stays as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, out = Path(scratch, "case"), Path(scratch, "out")
        shutil.copytree(case, copy, ignore=shutil.ignore_patterns("witness*", ".aspire"))
        for path in (copy, *copy.rglob("*")):
            path.chmod(path.stat().st_mode | 0o200)
        twin, budget, seed = twin_of(copy), key["budget"], key["seed"]
        if key["test"] == "witness":
            return witnessed(case, copy, out)
        if key["test"] == "memory" and twin:
            return put_back(copy / SUITE, twin, out, budget, seed)
        suite = twin if key["test"] == "twin" and twin else copy / SUITE
        if key["engine"] not in VARIANTS:
            return first_finding(searched_by(key["engine"], suite, out, budget, seed))
        own = VARIANTS[key["engine"]]
        return first_finding(searched(suite, out, budget=budget, seed=seed, remember=False, **own))


def row_of(case: Path, key: Row) -> Row:
    try:
        return key | measure(case, key)
    except (AspireError, OSError) as error:
        return key | {"error": str(error)}


def line(row: Row) -> str:
    if "error" in row:
        what = f"error: {row['error']}"
    elif row["test"] == "witness":
        what = "its witness holds" if row["holds"] else "ITS WITNESS DOES NOT HOLD"
    elif row["found_at"] is None:
        what = f"no finding in {row['trials']} trials ({row['outcome']}; ended: {row['ended']})"
    else:
        before = f", and at first at {row['first_found_at']}" if "first_found_at" in row else ""
        what = f"found at trial {row['found_at']}{before}"
    return f"{row['case']}, seed {row['seed']}: {what}"


def summary(rows: list[Row]) -> str:
    test, done = rows[0]["test"], [row for row in rows if "error" not in row]
    errors = f" {len(rows) - len(done)} ended in an error." if len(done) < len(rows) else ""
    if test == "witness":
        return f"{sum(row['holds'] for row in done)} of {len(rows)} witnesses hold.{errors}"
    found = [row["found_at"] for row in done if row["found_at"] is not None]
    if test == "twin":
        passed = sum(row["outcome"] == "pass" for row in done)
        return f"Of {len(rows)} searches of twins, {len(found)} had a finding and {passed} passed.{errors}"
    if test == "memory":
        pairs = [row for row in done if "first_found_at" in row]
        cold, warm = (
            sum(row[key] or row["trials"] for row in pairs) for key in ("first_found_at", "found_at")
        )
        return f"{len(pairs)} flaws took {cold} trials at first, and {warm} when put back.{errors}"
    budgets = sorted({most for most in (100, 400, rows[0]["budget"]) if most <= rows[0]["budget"]})
    counts = ", ".join(f"{sum(at <= most for at in found)} in {most} trials" for most in budgets)
    middle = f" The median find took {median(found):g}." if found else ""
    return f"Of {len(rows)} searches, found {counts}.{middle}{errors}"


def earlier_rows(file: Path) -> list[Row]:
    """A line that was cut off is passed over, and so is an error, so that its case is run again."""
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    rows = []
    for text in lines:
        try:
            rows.append(json.loads(text))
        except ValueError:
            continue
    return [row for row in rows if "error" not in row]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--budget", type=int, default=400)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB", help="the cases' names")
    engine, test = parser.add_mutually_exclusive_group(), parser.add_mutually_exclusive_group()
    engine.add_argument("--variant", choices=VARIANTS, default="full")
    engine.add_argument("--program", help="the aspire-graph of another installation")
    for flag, name, what in (
        ("--twins", "twin", "search the mended agents"),
        ("--witnesses", "witness", "check that each witness breaks the agent, and not its twin"),
        ("--memory", "memory", "find each flaw, mend it, put it back and find it again"),
    ):
        test.add_argument(flag, dest="test", action="store_const", const=name, default="flaw", help=what)
    options = parser.parse_args(arguments)
    if options.test in ("witness", "memory") and (options.program or options.variant != "full"):
        parser.error("--witnesses and --memory take neither --program nor --variant.")
    cases = sorted({file.parent for name in options.only for file in options.cases.glob(f"{name}/{SUITE}")})
    cases = [case for case in cases if options.test == "flaw" or twin_of(case)]
    if not cases:
        parser.error(f"{options.cases} has no such case. A case is a folder with {SUITE} and twin.yaml.")
    earlier, rows = earlier_rows(options.results), []
    shared = {"test": options.test, "engine": options.program or options.variant, "budget": options.budget}
    for seed in options.seeds:
        for case in cases:
            key = {"case": case.name, "seed": seed, **shared}
            if (row := next((row for row in earlier if key.items() <= row.items()), None)) is None:
                row = row_of(case, key)
                with options.results.open("a", encoding="utf-8") as file:
                    file.write(f"\n{json.dumps(row)}")
            rows.append(row)
            print(line(row), flush=True)
    print(summary(rows))
    if any("error" in row for row in rows):
        sys.exit(1)


if __name__ == "__main__":
    main()
