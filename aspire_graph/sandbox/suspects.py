"""Where we may be why an agent failed: a dummy key of ours, a link that we hide, or the input's shape."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from aspire_graph.sandbox.environment import dummy_variables
from aspire_graph.sandbox.linked_code import is_code, outward_links
from aspire_graph.sandbox.scratch import is_left_out
from aspire_graph.suite.model import Suite

_MAX_FILES_SEARCHED = 5_000
_TEXT_USED_AS_MAPPING = re.compile("string indices must be integers|'str' object has no attribute")


def with_suspects(suite: Suite, failure: str) -> str:
    """The text of a failure, and after it what the sandbox may have had to do with it."""
    notes = [
        f"{os.path.relpath(link, suite.folder)} is a link to {target}, which the sandbox may hide. "
        f"To show it, add {os.path.relpath(target, suite.folder)} to agent.paths"
        for link, target in outward_links(suite).items()
        if link.name in failure and not is_code(target, suite)
    ][:1]
    if names := suspect_dummies(suite, failure)[:3]:
        notes.append(
            f"The sandbox puts a dummy value in {', '.join(names)}. "
            "If that is the cause, list the variable in agent.unset, or give it a value in agent.env"
        )
    takes_text = any(isinstance(workflow.input, str) for workflow in suite.workflows.values())
    if takes_text and _TEXT_USED_AS_MAPPING.search(failure):
        notes.append("If your graph takes a mapping, write the workflow's `input` as that mapping")
    return ". ".join([failure.rstrip("."), *notes]) if notes else failure


def suspect_dummies(suite: Suite, failure: str) -> list[str]:
    """The dummy variables that the failure or the agent's code names, the likeliest first."""
    dummies = [name for name in dummy_variables(suite) if name not in suite.agent.env]
    # Settings classes spell a variable in lower case, and AZURE_OPENAI_API_KEY is not OPENAI_API_KEY.
    pattern = re.compile(rf"\b(?:{'|'.join(dummies)})\b", re.IGNORECASE)
    named = {name.upper() for text in (failure, *_sources(suite)) for name in pattern.findall(text)}
    words = set(re.findall(r"[A-Z]+", failure.upper()))
    return sorted(
        (name for name in dummies if name in named), key=lambda name: name.partition("_")[0] not in words
    )


def _sources(suite: Suite) -> Iterator[str]:
    for file in itertools.islice(_python_files(suite), _MAX_FILES_SEARCHED):
        with contextlib.suppress(OSError):
            yield file.read_text(errors="replace")


def _python_files(suite: Suite) -> Iterator[Path]:
    for top in (".", *suite.agent.paths):
        for parent, folders, files in os.walk(suite.folder / top):
            folders[:] = [name for name in folders if not is_left_out(Path(parent, name))]
            paths = (Path(parent, name) for name in files if name.endswith(".py"))
            yield from filter(os.path.isfile, paths)
