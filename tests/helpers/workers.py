"""Lets tests share a worker, since loading an agent costs more than most tests' trials."""

import copy
import json
from contextlib import contextmanager
from unittest import mock

from aspire_graph.lab import lab
from aspire_graph.lab.jobs import worker_settings


class Replaying:
    """A sandbox that runs each job once. For an agent that never varies and asks for no approval."""

    def __init__(self, sandbox, traces):
        self._sandbox, self._traces = sandbox, traces

    def __getattr__(self, name):
        return getattr(self._sandbox, name)

    def run(self, job, *, on_event, **options):
        key = json.dumps(job)
        if key not in self._traces:
            events = []
            self._sandbox.run(job, on_event=events.append, **options)
            self._traces[key] = events
        for event in copy.deepcopy(self._traces[key]):
            on_event(event)


@contextmanager
def shared_workers():
    """Gives a context manager, within which labs of the same agent and settings get the same sandbox.

    Each trial still starts from fresh state.
    """
    open_sandbox, sandboxes, traces = lab.open_sandbox, {}, {}

    def sharing(*, replay=False):
        def shared(suite, scheduler, *, jobs, live, coverage):
            source = (suite.folder / "agent.py").read_text()
            key = json.dumps([source, worker_settings(suite, live=live, coverage=coverage), scheduler])
            if key not in sandboxes:
                sandboxes[key] = open_sandbox(suite, scheduler, jobs=2, live=live, coverage=coverage)
                sandboxes[key].close = lambda: None
            return Replaying(sandboxes[key], traces.setdefault(key, {})) if replay else sandboxes[key]

        return mock.patch.object(lab, "open_sandbox", shared)

    try:
        yield sharing
    finally:
        for sandbox in sandboxes.values():
            type(sandbox).close(sandbox)
