"""Which files a trial wrote or deleted, found by comparing its folders with those it started from."""

import contextlib
import filecmp
import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from aspire_graph.sandbox.scratch import remove
from aspire_graph.sandbox.watch import Ended, Message

MAX_CHANGES = 5000
MAX_VALUE_BYTES = 1 << 16
_MAX_DEPTH = 100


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
        self._settled: dict[str, object] = {}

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

    def events(self, places: dict[str, str]) -> Iterator[Message]:
        files, original = self._files(), object()
        for path in sorted(files.keys() | self._settled.keys()):
            if files.get(path, original) == self._settled.get(path, original):
                continue
            _, place, *rest = path.split("/")
            shown = "/".join(rest if place == "folder" else [places.get(place, place), *rest])
            event = {
                "event": "change",
                "target": "files",
                "path": os.fsencode(shown).decode(errors="replace"),
            }
            if _is_file(_status(self._now + path)):
                start = _start(self._now + path).decode(errors="replace")
                yield event | {"action": "write", "value": start}
            else:
                yield event | {"action": "delete"}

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

    def _files(self) -> dict[str, object]:
        """A fingerprint of each file that differs, or None for one that has gone."""
        files: dict[str, object] = {}
        for path, now, before in self._differences(""):
            if now and _is_file(now):
                digest = hashlib.sha256(_start(self._now + path)).digest()
                files[path] = (now.st_mode, now.st_size, now.st_mtime_ns, digest)
            elif _is_file(before):
                files[path] = None
            if len(files) > MAX_CHANGES:
                raise Ended("limit", f"the trial changed more than the limit of {MAX_CHANGES} files")
        return files

    def _differences(
        self, folder: str, *, now_has: bool = True, before_has: bool = True
    ) -> Iterator[_Difference]:
        if folder.count("/") > _MAX_DEPTH:
            raise Ended("limit", f"the trial made folders deeper than the limit of {_MAX_DEPTH}")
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
                return file.read(MAX_VALUE_BYTES)
    return b""
