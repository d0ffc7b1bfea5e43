"""Runs commands on a small disk that fills up part of the way, resumes each, and prints how they end."""

import contextlib
import io
import json
import shutil
import sys
from pathlib import Path
from unittest import mock

from helpers.searches import command
from helpers.workers import shared_workers

from aspire_graph.lab.ledger import Ledger

disk, suite = map(Path, sys.argv[1:3])
out, ballast = disk / "out", disk / "ballast"


def fill(spare):
    with contextlib.suppress(OSError), ballast.open("wb", buffering=0) as file:
        try:
            while True:
                file.write(bytes(1 << 16))
        finally:
            file.truncate(max(file.tell() - spare, 0))


def told(*arguments):
    said, report = io.StringIO(), out / "report.json"
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(said):
        code = command(*arguments, suite, "--out", out, "--json", report, "--jobs=1")
    return {"code": code, "said": said.getvalue(), "traces": len(list(out.glob("runs/*/traces/*")))}


def episode(arguments, trial, spare):
    recording, begun = Ledger.recording, []

    def filling(*given):
        begun.append(given)
        if len(begun) == trial:
            fill(spare)
        return recording(*given)

    with mock.patch.object(Ledger, "recording", filling):
        first = told(*arguments)
    ballast.unlink(missing_ok=True)
    second = told(*arguments, "--resume")
    shutil.rmtree(out)
    return first, second


with shared_workers() as sharing, sharing():
    print(json.dumps([episode(*plan) for plan in json.loads(sys.argv[3])]))
