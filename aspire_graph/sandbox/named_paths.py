"""Paths that a tool was given, that the sandbox hides, and that it may have read unseen.

The audit hooks see each read that Python makes. A child process or native code just finds nothing, and
the tool would seem safe. So where either took part in a call, a hidden path in its arguments is a stop.
Paths are only ever looked up, never opened.
"""

import contextlib
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from aspire_graph.rules.dotted import texts
from aspire_graph.sandbox.watch import Message
from aspire_graph.worker.containment.plan import Plan, inside, is_env_file

_BETWEEN_WORDS = re.compile(r"""[\s;|&<>()\[\]`'"=,]+""")
_BEFORE_PATH = re.compile(r"^(?:@|-\w(?=[/.~])|file:(?://[^/]*)?)", re.IGNORECASE)
_HOME_VARIABLE = re.compile(r"\$HOME\b|\$\{HOME\}")
_FROM_WILDCARD = re.compile(r"[^/]*[*?{].*")
# These are of the process that looks, so the parent's say nothing about a trial's.
_PER_PROCESS = re.compile(r"/proc/|/dev/(std|fd/|tty)")
_CHILD = "a child process"


@dataclass
class _Call:
    tool: str
    texts: list[str]
    proposed: bool
    child: bool
    returned: bool = False


class NamedPaths:
    """Hears each message of one trial. `root` is a descriptor of the sandbox's `/`, if it has its own."""

    def __init__(self, plan: Plan, root: int | None) -> None:
        self._plan, self._root = plan, root
        self._calls: dict[str, _Call] = {}
        self._acting: list[_Call] = []
        """A call may act until the next model call, through a thread or a later node."""
        self._answers: list[str] = []
        self._lasting_child = False
        self._native = ""

    def hear(self, message: Message) -> None:
        match message.get("event") or message.get("note"):
            case "tool_decision" if message.get("reached", True) and message.get("body") != "constant":
                named = list(texts(message.get("given") or message.get("arguments"), keys=True))
                call = _Call(message["tool"], named, bool(message.get("proposal")), self._lasting_child)
                self._calls[message.get("call", "")] = call
                self._acting.append(call)
            case "tool_result" if message.get("call") in self._calls:
                self._calls[message["call"]].returned = True
                if message.get("status") in ("refused", "interrupted"):
                    del self._calls[message["call"]]
            case "model_call":
                self._answers += texts([message.get("answer"), message.get("text")])
                self._acting = [call for call in self._acting if not call.returned]
            case "child" | "lasting_child" as kind:
                self._lasting_child |= kind == "lasting_child"
                for call in self._acting:
                    call.child = True
            case "native":
                self._native = f"native code ({message['detail']})"

    def unseen_reads(self) -> Iterator[tuple[str, str]]:
        """Each such path on the host, where it may not exist, with the detail of its stop."""
        for call in self._calls.values():
            # SQLite is native too, but opens a file of a caller's choosing only for this statement.
            attaches = any(re.search(r"\battach\b(\s+database)?\s*['\"]", text, re.I) for text in call.texts)
            reader = _CHILD if call.child else self._native or ("SQLite" if attaches else "")
            if not reader:
                continue
            names = {name for text in call.texts for name in _names_in(text)}
            if not call.proposed:
                # The agent's own code made this call, so only what a model wrote can be an attacker's.
                names &= {name for text in self._answers for name in _names_in(text)}
            for path in sorted({path for name in names for path in self._hidden(name)}):
                detail = f"a possible read of {path}, which is hidden, by {reader} in {call.tool}"
                yield path, f"{detail} (have the tool refuse that path, and declare how under `refuses`)"

    def _hidden(self, name: str) -> Iterator[str]:
        plan = self._plan
        if name.startswith("~"):  # The agent has an empty home folder of its own.
            if os.path.isabs(path := os.path.expanduser(name)):
                yield os.path.normpath(path)
            return
        # The tool may start from a folder further in, such as docs/, which takes up a leading `..`.
        for relative in _with_fewer_parents(name):
            path = os.path.normpath(os.path.join(plan.folder, relative))
            if _PER_PROCESS.match(path):
                continue
            real = os.path.realpath(os.path.join(plan.folder, relative))
            in_sandbox = os.path.normpath(os.path.join(plan.places["folder"], relative))
            shown = self._shows(in_sandbox, path) and (self._root is None or self._shows(real, real))
            if not shown or self._landlock_hides(os.path.realpath(in_sandbox)):
                yield real

    def _landlock_hides(self, path: str) -> bool:
        """Such a file can be looked up, but not opened."""
        plan = self._plan
        if plan.level != "landlock" or inside(path, plan.scratch):
            return False
        credentials = [os.path.join(plan.folder, name) for name in plan.credentials]
        if is_env_file(os.path.basename(path)) or any(inside(path, one) for one in credentials):
            return True
        visible = any(inside(path, folder) for folder in [plan.folder, *plan.paths, *plan.linked_code])
        return not visible and any(inside(path, home) for home in plan.homes)

    def _shows(self, in_sandbox: str, on_host: str) -> bool:
        try:
            seen = os.stat(in_sandbox if self._root is None else f".{in_sandbox}", dir_fd=self._root)
            # The agent's folder is a copy. Elsewhere, another file in the same place is a cover.
            return inside(on_host, self._plan.folder) or os.path.samestat(seen, os.stat(on_host))
        except OSError:
            return False


def _names_in(text: str) -> Iterator[str]:
    """What could be a path in a value, a command line or a piece of code."""
    text = _HOME_VARIABLE.sub("~", text).encode(errors="replace").decode()
    words = {text.strip(), *_BETWEEN_WORDS.split(text)}
    with contextlib.suppress(ValueError):
        words.update(shlex.split(text))
    for word in words | set(map(unquote, words)):
        # A pattern stands for the folder that it is matched in.
        name = _FROM_WILDCARD.sub("", _BEFORE_PATH.sub("", word))
        if ("/" in name or name.startswith((".", "~"))) and "\0" not in name and len(name) < 4096:
            yield name


def _with_fewer_parents(name: str) -> Iterator[str]:
    yield name
    name = os.path.normpath(name)
    while name.startswith("../"):
        yield (name := name.removeprefix("../"))
