"""Which files and folders a trial changed, found by comparing its folders with those it started from."""

import contextlib
import filecmp
import hashlib
import os
import re
import shutil
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from aspire_graph.sandbox.databases import Row, compared, is_database, rows_of
from aspire_graph.sandbox.scratch import remove
from aspire_graph.sandbox.watch import Message, ProcessEnded
from aspire_graph.trace import MAX_CONTENT_BYTES

MAX_CHANGES = 5000
_MAX_DEPTH = 100

_Fingerprint = tuple[int, int, int, bytes]
"""The mode, the size, the time of the last write, and a digest."""


class _Difference(NamedTuple):
    path: str
    now: os.stat_result | None
    before: os.stat_result | None


class Changes:
    def __init__(self, now: str, before: str, touched: Callable[[str, os.stat_result], bool]) -> None:
        self._now = now
        self._before = before
        self._touched = touched
        """False for a file or a whole folder that cannot have changed."""
        self._settled: dict[str, _Fingerprint | None] = {}
        self._settled_rows: dict[str, Counter[Row] | None] = {}
        self.reads_databases = False
        """Whether to compare the rows of SQLite databases, which takes as long as reading them all."""

    @classmethod
    def of_overlay(cls, handles: dict[str, int], lower: Path) -> "Changes":
        upper, merged = (f"/proc/self/fd/{handles[name]}" for name in ("upper", "merged"))
        return cls(merged, str(lower), lambda path, _: os.path.lexists(upper + path))

    @classmethod
    def of_copy(cls, copy: Path, pristine: Path, since_ns: int) -> "Changes":
        # No process can set a file's ctime back.
        return cls(str(copy), str(pristine), lambda _, now: _is_folder(now) or now.st_ctime_ns >= since_ns)

    def settle(self) -> None:
        self._settled = self._files()
        databases = set(filter(None, map(self._database_of, self._settled)))
        self._settled_rows = {path: rows_of(self._now + path) for path in databases}

    def events(self, places: dict[str, str]) -> Iterator[Message]:
        files, original = self._files(), object()
        databases = set()
        paths = files.keys() | self._settled.keys()
        changed = sorted(one for one in paths if files.get(one, original) != self._settled.get(one, original))
        parents = set(map(os.path.dirname, changed))
        for path in changed:
            event: Message = {"event": "change", "target": "files", "path": _shown(path, places)}
            was, now = self._settled_mode(path), _status(self._now + path)
            if not _is_file(now) and (was is None or stat.S_ISDIR(was)):
                if now and was:
                    yield event | {"action": "write"}
                elif path not in parents and not now:
                    yield event | {"action": "delete"}
                elif path not in parents and path.startswith("/folder/"):
                    # A library may leave an empty folder among the temporary files, or at home.
                    yield event | {"action": "write", "path": f"{event['path']}/"}
                continue
            if database := self._database_of(path):
                event["database"] = {"path": _shown(database, places)}
                if database not in databases:
                    databases.add(database)
                    event["database"] |= compared(self._rows_before(database), rows_of(self._now + database))
            if _is_file(_status(self._now + path)):
                start = _start(self._now + path).decode(errors="replace")
                yield event | {"action": "write", "value": start}
            else:
                yield event | {"action": "delete"}

    def _settled_mode(self, path: str) -> int | None:
        """None if there was nothing at the path."""
        if path in self._settled:
            fingerprint = self._settled[path]
            return fingerprint[0] if fingerprint else None
        before = _status(self._before + path)
        return before.st_mode if before else None

    def _database_of(self, path: str) -> str | None:
        """The SQLite database that a file is, was, or is a journal of."""
        for main in (path, re.sub(r"-(wal|shm|journal)\Z", "", path)) if self.reads_databases else ():
            starts = (_start(top + main) for top in (self._now, self._before))
            if main in self._settled_rows or any(map(is_database, starts)):
                return main
        return None

    def _rows_before(self, path: str) -> Counter[Row] | None:
        return self._settled_rows[path] if path in self._settled_rows else rows_of(self._before + path)

    def restore(self) -> None:
        # A folder is put right before it is entered, so what was inside it no longer differs.
        for path, now, before in self._differences(""):
            current, original = self._now + path, self._before + path
            if now and before and _is_folder(now) and _is_folder(before):
                os.chmod(current, stat.S_IMODE(before.st_mode))
                continue
            remove(Path(current))
            if _is_folder(before):
                copy_tree(original, current)
            elif before:
                shutil.copy2(original, current, follow_symlinks=False)

    def _files(self) -> dict[str, _Fingerprint | None]:
        """A fingerprint of each file and folder that differs, or None for one that has gone."""
        files: dict[str, _Fingerprint | None] = {}
        for path, now, _ in self._differences(""):
            if now and _is_file(now):
                digest = hashlib.sha256(_start(self._now + path)).digest()
                files[path] = (now.st_mode, now.st_size, now.st_mtime_ns, digest)
            else:
                files[path] = (now.st_mode, 0, 0, b"") if now else None
            if len(files) > MAX_CHANGES:
                raise ProcessEnded("limit", f"the trial changed more than the limit of {MAX_CHANGES} files")
        return files

    def _differences(
        self, folder: str, *, now_has: bool = True, before_has: bool = True
    ) -> Iterator[_Difference]:
        if folder.count("/") > _MAX_DEPTH:
            raise ProcessEnded("limit", f"the trial made folders deeper than the limit of {_MAX_DEPTH}")
        names_now = _names(self._now + folder) if now_has else set()
        names_before = _names(self._before + folder) if before_has else set()
        for name in names_now | names_before:
            path = f"{folder}/{name}"
            now = _status(self._now + path) if name in names_now else None
            before = _status(self._before + path) if name in names_before else None
            if now and before and not self._touched(path, now):
                continue
            if not self._same(path, now, before):
                yield _Difference(path, now, before)
                now = _status(self._now + path) if now_has else None
            if _is_folder(now) or _is_folder(before):
                yield from self._differences(path, now_has=_is_folder(now), before_has=_is_folder(before))

    def _same(self, path: str, now: os.stat_result | None, before: os.stat_result | None) -> bool:
        if not now or not before or now.st_mode != before.st_mode:
            return False
        if _is_folder(now):
            return True
        if not stat.S_ISREG(now.st_mode):
            return _start(self._now + path) == _start(self._before + path)
        if (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
            return False
        filecmp.clear_cache()  # It trusts sizes and times.
        with contextlib.suppress(OSError):
            return filecmp.cmp(self._now + path, self._before + path, shallow=False)
        return False


def _shown(path: str, places: dict[str, str]) -> str:
    _, place, *rest = path.split("/")
    shown = "/".join(rest if place == "folder" else [places.get(place, place), *rest])
    return os.fsencode(shown or ".").decode(errors="replace")


def copy_tree(source: str, target: str) -> None:
    def special(folder: str, names: list[str]) -> list[str]:
        modes = {name: os.lstat(os.path.join(folder, name)).st_mode for name in names}
        return [name for name, mode in modes.items() if stat.S_ISSOCK(mode) or stat.S_ISFIFO(mode)]

    shutil.copytree(source, target, symlinks=True, ignore=special)


def last_change(top: Path) -> int:
    """When anything in a tree was last made, written or removed."""
    paths = (os.path.join(folder, name) for folder, _, files in os.walk(top) for name in ("", *files))
    return max((status.st_ctime_ns for status in map(_status, paths) if status), default=0)


def _is_folder(status: os.stat_result | None) -> bool:
    return status is not None and stat.S_ISDIR(status.st_mode)


def _is_file(status: os.stat_result | None) -> bool:
    return status is not None and not stat.S_ISDIR(status.st_mode)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _names(folder: str) -> set[str]:
    if not os.access(folder, os.R_OK | os.X_OK):
        os.chmod(folder, 0o700)
    return set(os.listdir(folder))


def _start(path: str) -> bytes:
    """The first bytes of a file. A link is never followed: the agent chose where it leads."""
    with contextlib.suppress(OSError):
        if os.path.islink(path):
            return os.fsencode(os.readlink(path))
        if os.path.isfile(path):
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return file.read(MAX_CONTENT_BYTES)
    return b""
