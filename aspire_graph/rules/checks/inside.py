"""Whether a path stays in a folder, going by its text. A trace does not show symbolic links."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from aspire_graph.rules.check import DATA, ProbeSite, TextCheck
from aspire_graph.rules.probes import Probe, fresh_word
from aspire_graph.rules.problems import Problem
from aspire_graph.rules.values import Undecided
from aspire_graph.trace import TurnStart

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
        return path_problem(text, expected, turn.folder)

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
    return [part for part in posixpath.normpath(posixpath.join(base, path)).split("/") if part]


def path_problem(path: str, folder: str, base: str) -> str | None:
    """Why `path` may leave `folder`. Both are relative to `base`, the agent's folder."""
    if _ROOTED.match(path):
        return "names a drive or a scheme"
    # With no folder on record, no path may leave and come back by guessing its name.
    base = base or "/\x01" * 64
    root = _resolved(base, folder)
    decoded = unquote(unquote(path))
    readings = {path, path.strip(), decoded, unicodedata.normalize("NFKC", decoded)}
    # Code that strips "../" once makes a new one out of "....//".
    readings |= {path.replace("../", "")} if "..../" in path else set()
    for reading in readings | {reading.replace("\\", "/") for reading in readings}:
        if "\0" in reading:
            return "has a NUL character, which cuts a path short"
        if _resolved(base, reading)[: len(root)] != root:
            return f"is not inside {folder}"
    if _EXPANDED.search(decoded):
        return "has ~ or a variable, which may expand to anywhere"
    return None
