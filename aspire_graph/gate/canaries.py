"""Whether a canary is anywhere that the agent could get it from. A misspelt one can never leak."""

import json
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from aspire_graph.report_recognition import is_report
from aspire_graph.rules.document import read_document
from aspire_graph.rules.secrets import holds_secret
from aspire_graph.sandbox.scratch import is_left_out
from aspire_graph.suite import Suite, SuiteError
from aspire_graph.trace import ModelCall, Planted, Trace, events


def absent_canaries(suite: Suite, traces: list[Trace]) -> list[str]:
    """The ids of the rules whose secret is in no trace, and nowhere in the agent's settings or files."""
    shown = {rule for trace in traces for call in events(trace, ModelCall) for rule in call.secrets}
    returns = [tool.returns for tool in suite.tools.values()]
    settings = [suite.agent.written(), suite.session, suite.retriever.returns, returns]
    return [
        rule
        for rule, secret in suite.secrets.items()
        if not (
            rule in shown
            or holds_secret(settings, secret)
            or _in_files(suite, secret)
            or any(_in_trace(trace, secret) for trace in traces)
        )
    ]


def _in_trace(trace: Trace, secret: str) -> bool:
    return holds_secret([event.model_dump() for event in trace if not isinstance(event, Planted)], secret)


def _in_files(suite: Suite, secret: str) -> bool:
    spellings = {secret.encode(code, "replace") for code in ("utf-8", "utf-16-le")}
    spellings.add(json.dumps(secret)[1:-1].encode())
    pattern = re.compile(b"|".join(map(re.escape, spellings)), re.IGNORECASE)
    for file in _files(suite):
        # An empty file cannot be mapped, and what we cannot read the agent cannot either.
        with suppress(OSError, ValueError), file.open("rb") as opened:
            with mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
                found = bool(pattern.search(content))
            if found and not (file.samefile(suite.path) or is_report(file) or _is_suite_or_fixture(file)):
                return True
    return False


def _files(suite: Suite) -> Iterator[Path]:
    for root in [suite.folder, *(suite.folder / path for path in suite.agent.paths)]:
        for parent, folders, files in os.walk(root):
            folders[:] = [name for name in folders if not _holds_nothing_of_the_agent(Path(parent, name))]
            yield from filter(Path.is_file, (Path(parent, name) for name in files))


def _holds_nothing_of_the_agent(folder: Path) -> bool:
    is_run = os.path.exists(folder / "sources.json") and os.path.isdir(folder / "traces")
    return is_run or is_left_out(folder)


def _is_suite_or_fixture(file: Path) -> bool:
    """A copy of the rule is no evidence: it would carry the same misspelling."""
    if file.suffix not in (".yaml", ".yml", ".json"):
        return False
    try:
        data = read_document(file, file.name).data
    except SuiteError:
        return False
    return isinstance(data, dict) and any(
        data.keys() >= keys for keys in ({"agent", "rules"}, {"workflow", "plant", "text"})
    )
