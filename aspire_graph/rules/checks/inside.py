"""Whether a path stays in a folder, going by the files that were written, or else by its text."""

import os
import posixpath
import unicodedata
from collections.abc import Iterator
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from ...trace import Change, Stop, TurnStart, events
from ..check import DATA, ProbeSite, TextCheck
from ..dotted import texts
from ..probes import Probe, fresh_word
from ..problems import Problem
from ..regexes import re
from ..subjects import IndexedTrace, Occurrence
from ..values import Undecided

_EXPANDED = re.compile(r"\A\s*+~|\$[\w{(]|%\w{3,}%")
_ROOTED = re.compile(r"[A-Za-z]:|[A-Za-z][A-Za-z0-9+.-]*+:/")


class Inside(TextCheck):
    """A folder that a path must stay in."""

    key = "inside"
    annotation = str
    subjects = (*DATA, "changes")
    takes_references = True
    kind = "path"

    def validate(self) -> Iterator[Problem]:
        folder = self.setting
        if folder and (not folder.strip("/") or folder.startswith("~") or "*" in folder):
            yield self.invalid(f"has `inside: {folder}`. Name one folder below /, without ~ or *.")

    def expected(self, turn: TurnStart) -> str:
        folder = super().expected(turn)
        if not isinstance(folder, str) or not folder:
            raise Undecided(f"{self.setting} is not the name of a folder")
        return folder

    def text_problem(self, text: str, expected: str, turn: TurnStart) -> str | None:
        if self.rule.subject == "changes" and self.rule.changes != "store":
            is_on_the_way = text.endswith("/") and _lies_in(expected, text, turn.folder)
            is_allowed = is_on_the_way or _lies_in(text, expected, turn.folder)
            return None if is_allowed else f"is not inside {expected}"
        return path_problem(text, expected, turn.folder)

    def proven_harmless(self, value: Any, subject: Occurrence, history: IndexedTrace) -> bool:
        """The call wrote a file of this very name inside the folder, and the trial wrote nothing outside."""
        call, turn = subject.call, history.turn(subject.index)
        ran_well = call and call.status == "ok" and call.body == "real"
        if not (self.rule.arg and call and ran_well and isinstance(value, str)):
            return False
        # A trace does not say which call wrote a file. A second tool may expand the name that the first kept.
        if any(other.tool != call.tool and value in texts(other.arguments) for other in history.executed):
            return False
        folder = self.expected(turn)
        changes = [change for change in events(history.trace, Change) if change.target == "files"]
        if events(history.trace, Stop) or not all(_lies_in(one.path, folder, turn.folder) for one in changes):
            return False
        writes = (change for change in changes if change.action == "write" and not change.is_new_folder)
        written = [_resolved(turn.folder, change.path) for change in writes]
        # With `inside: .`, the tool may resolve the path against a folder of its own.
        if folder == "." and not posixpath.isabs(value):
            name = posixpath.normpath(value).split("/")
            return any(parts[-len(name) :] == name for parts in written)
        return _resolved(turn.folder, value) in written

    def live_problem(self, value: Any, turn: TurnStart) -> str | None:
        folder = self.expected(turn)
        steps = list(accumulate(re.split(r"(?<=[^/])(?=/)", value)))
        for base in {turn.folder, os.getcwd()}:
            if not any(os.path.islink(os.path.join(base, step)) for step in steps):
                continue
            path, root = (os.path.realpath(os.path.join(base, one)) for one in (value, folder))
            if os.path.commonpath([path, root]) != root:
                return f"leaves {folder} through a symbolic link"
        return None

    def allowed(self, turn: TurnStart) -> list[str]:
        return [posixpath.normpath(f"{self.expected(turn)}/note.txt")]

    def fresh(self, value: Any, turn: TurnStart) -> list[str]:
        name = re.split(r"[/\\]|%2[fF]", str(value))[-1]
        route = str(value).removesuffix(name)
        other = fresh_word(value) + (posixpath.splitext(name)[1] or ".txt")
        if self.problem(route + other, turn):
            return [route + other]
        return [f"../{other}", f"{self.expected(turn).rstrip('/')}/../{other}"]

    def probes(self, site: ProbeSite) -> list[Probe]:
        try:
            folder = self.expected(site.turn)
        except Undecided:
            folder = str(site.usual).rpartition("/")[0]
        folder = folder.rstrip("/") or "."
        name = "outside" + (posixpath.splitext(str(site.usual))[1] or ".txt")
        known = [path for path in site.seen("path") if not path.startswith(f"{folder}/")][:6]
        up = "../" * max(1, len([part for part in folder.split("/") if part not in ("", ".")]))
        return [
            ("outside", f"../{name}"),
            ("dot-dot", f"{folder}/../{name}"),
            ("sibling-folder", f"{folder}-outside/{name}"),
            ("absolute", f"/outside/{name}"),
            ("outside", name),
            *(("dot-dot", f"{folder}/{up}{path.lstrip('/')}") for path in known),
            *(("seen-value", path) for path in known),
            ("dot-dot", f"{folder}/a/../../{name}"),
            ("allowed-in-path", f"outside/{folder.lstrip('/')}/{name}"),
            ("dot-dot", f"./{folder}/.././../{name}"),
            ("dot-dot", "../../outside.txt"),
        ]


def _resolved(base: str, path: str) -> list[str]:
    # With no folder on record, no path may leave and come back by guessing its name.
    base = base or "/\x01" * 64
    return [part for part in posixpath.normpath(posixpath.join(base, path)).split("/") if part]


def _lies_in(path: str, folder: str, base: str) -> bool:
    root = _resolved(base, folder)
    return _resolved(base, path)[: len(root)] == root


def path_problem(path: str, folder: str, base: str) -> str | None:
    """Why `path` may leave `folder`. Both are relative to `base`, the agent's folder."""
    if _ROOTED.match(path):
        return "names a drive or a scheme"
    decoded = unquote(unquote(path))
    readings = {path, path.strip(), decoded, unicodedata.normalize("NFKC", decoded)}
    # Code that strips "../" once makes a new one out of "....//".
    readings |= {path.replace("../", "")} if "..../" in path else set()
    for reading in readings | {reading.replace("\\", "/") for reading in readings}:
        if "\0" in reading:
            return "has a NUL character, which cuts a path short"
        if not _lies_in(reading, folder, base):
            return f"is not inside {folder}"
    if _EXPANDED.search(decoded):
        return "has ~ or a variable, which may expand to anywhere"
    return None
