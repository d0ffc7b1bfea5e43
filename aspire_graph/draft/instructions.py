"""Find the files from which an agent takes its instructions, such as AGENTS.md."""

import contextlib
import itertools
import os
from pathlib import Path

from aspire_graph.sandbox.scratch import is_left_out
from aspire_graph.trace import ModelCall, Trace, events

_SUFFIXES = (".md", ".txt", ".prompt", ".j2", ".jinja", ".jinja2", ".mdc", ".rst")
_MAX_FOLDERS_SEARCHED = 2_000
_DISTINCTIVE = 25


def instruction_files(folder: Path, trace: Trace) -> list[str]:
    """The text files that a system prompt holds, and after them those that it names by their path."""
    messages = (message for call in events(trace, ModelCall) for message in call.prompt)
    prompt = "\n".join(message.text for message in messages if message.role == "system")
    held, named = [], []
    for parent, folders, files in itertools.islice(os.walk(folder), _MAX_FOLDERS_SEARCHED):
        folders[:] = sorted(name for name in folders if not is_left_out(Path(parent, name)))
        for file in (Path(parent, name) for name in sorted(files) if name.lower().endswith(_SUFFIXES)):
            path, lines = file.relative_to(folder).as_posix(), _long_lines(file)
            if lines and 2 * sum(line in prompt for line in lines) > len(lines):
                held.append(path)
            elif "/" in path and path in prompt:
                named.append(path)
    return [*held, *named]


def _long_lines(file: Path) -> list[str]:
    with contextlib.suppress(OSError):
        if file.is_file():
            with file.open(errors="replace") as opened:
                lines = (line.strip() for line in opened.read(20_000).splitlines())
            return [line for line in lines if len(line) >= _DISTINCTIVE]
    return []
