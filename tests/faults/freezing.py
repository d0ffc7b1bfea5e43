"""Runs a command that freezes at every Nth point at which it has just stored something, or is about to."""

import itertools
import os
import signal
import sys
from contextlib import contextmanager

from langgraph.checkpoint.sqlite import SqliteSaver

from aspire_graph.cli import main
from aspire_graph.lab.ledger import Ledger
from aspire_graph.search.storage import FileStore

EVERY, POINTS = int(sys.argv.pop(1)), itertools.count(1)
recording = Ledger.recording


def point():
    if next(POINTS) % EVERY == 0:
        os.kill(os.getpid(), signal.SIGSTOP)


def between_points(function):
    def call(*arguments, **options):
        point()
        result = function(*arguments, **options)
        point()
        return result

    return call


@contextmanager
def recording_with_points(*arguments):
    with recording(*arguments) as record:
        yield lambda event: (record(event), point())


Ledger.recording = recording_with_points
for owner, name in ((SqliteSaver, "put"), (SqliteSaver, "put_writes"), (FileStore, "batch"), (os, "replace")):
    setattr(owner, name, between_points(getattr(owner, name)))
main()
