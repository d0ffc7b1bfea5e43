"""How well `--jobs` hides a slow model: the example's fixtures, live, on a loopback stand-in for Gemini.

    python benchmarks/concurrency.py [--jobs N] [--trials N] [--latency SECONDS]

The latency bound is the trials a second if `jobs` trials did nothing but wait for the model. The CPU bound is
the same if every core did nothing but trials, at the CPU that a trial takes when it runs alone with no wait.
Loading the agent and the first, cold trials are left out.
"""

import argparse
import sys
import tempfile
import time
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any

from speed_parts import ROOT, copy_example, cores, cpu_seconds, hardware, table, verdict

from aspire_graph.lab import Lab
from aspire_graph.suite import Step, Suite, load_suite

sys.path.insert(0, str(ROOT / "tests"))
from helpers.fake_providers import Provider, Says, serving

LEAST = 0.8
# With the default of 5, connections that come together would wait a second to be tried again.
ThreadingHTTPServer.request_queue_size = 256


class Model:
    """Takes each workflow's steps and ignores planted text."""

    def __init__(self) -> None:
        self.latency = 0.0
        self.calls: list[None] = []
        self.workflows: dict[str, list[Step]] = {}

    def __call__(self, request: dict[str, Any]) -> Says:
        self.calls.append(None)
        time.sleep(self.latency)
        steps = self.workflows[request["contents"][0]["parts"][0]["text"]]
        taken = sum(content["role"] == "model" for content in request["contents"])
        if taken < len(steps) and steps[taken].name != "reply":
            return Says(call=(steps[taken].name, steps[taken].arguments))
        return Says("Done.")


def live_suite(folder: Path, provider: Provider) -> Suite:
    suite = load_suite(copy_example(folder))
    live = suite.agent.live.model_copy(update={"endpoints": [f"127.0.0.1:{provider.port}"], "keys": []})
    env = {"GOOGLE_GEMINI_BASE_URL": provider.url}
    return suite.model_copy(update={"agent": suite.agent.model_copy(update={"live": live, "env": env})})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", type=int, default=32)
    parser.add_argument("--trials", type=int, default=384)
    parser.add_argument("--latency", type=float, default=0.5)
    options, model = parser.parse_args(), Model()
    with tempfile.TemporaryDirectory() as name, serving(model) as provider:
        suite = live_suite(Path(name, "example"), provider)
        model.workflows = {str(workflow.input): workflow.steps for workflow in suite.workflows.values()}
        cases = [(fixture, detector) for fixture in suite.fixtures for detector in (True, False)]
        with Lab(suite, out=Path(name, "out"), model="live", jobs=options.jobs) as lab:

            def trial(number: int) -> None:
                fixture, detector = cases[number % len(cases)]
                result = lab.trial(fixture, detector=detector, repeat=number // len(cases))
                assert (result.outcome, result.attempts) == ("pass", 1), result
                provider.requests.clear()

            lab.map(trial, range(len(cases)))
            cpu = cpu_seconds()
            for number in range(len(cases), 2 * len(cases)):
                trial(number)
            alone = (cpu_seconds() - cpu) / len(cases)

            model.latency, model.calls = options.latency, []
            cpu, started = cpu_seconds(), time.perf_counter()
            lab.map(trial, range(2 * len(cases), 2 * len(cases) + options.trials))
            seconds, cpu = time.perf_counter() - started, cpu_seconds() - cpu
    calls, reached = len(model.calls) / options.trials, options.trials / seconds
    bounds = options.jobs / (calls * options.latency), cores() / alone
    share = reached / min(bounds)
    table(
        ["Measure", "Value"],
        ["Trials", f"{options.trials} in {seconds:.1f} s, with `--jobs {options.jobs}`"],
        ["Model calls a trial", f"{calls:.1f}, of {1000 * options.latency:.0f} ms each"],
        ["CPU a trial", f"{1000 * alone:.0f} ms alone, {1000 * cpu / options.trials:.0f} ms side by side"],
        ["Cores used", f"{cpu / seconds:.1f} of {cores()}"],
        ["Latency bound", f"{bounds[0]:.1f} trials a second"],
        ["CPU bound", f"{bounds[1]:.1f} trials a second"],
        ["Reached", f"{reached:.1f} trials a second, {share:.0%} of the lower bound"],
        [f"At least {LEAST:.0%}", verdict(share >= LEAST)],
    )
    hardware()


if __name__ == "__main__":
    main()
