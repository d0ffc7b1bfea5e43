"""Take back what a cheap try wrote, so that the next one needs no process of its own."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

_LARGEST = 4 << 20


class _Original(NamedTuple):
    content: bytes
    status: os.stat_result


class WrittenFiles:
    """Knows new files and folders, and changes of small files. Anything else cannot be taken back."""

    def __init__(self) -> None:
        self._before: dict[str, _Original | None] = {}

    def __bool__(self) -> bool:
        return bool(self._before)

    def save(self, path: str) -> bool:
        """Call it before the path is changed. Returns whether that change could be taken back."""
        if path in self._before:
            return True
        try:
            status = os.lstat(path)
            if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST:
                return False
            self._before[path] = _Original(Path(path).read_bytes(), status)
        except (FileNotFoundError, NotADirectoryError):
            self._before[path] = None
        except (OSError, ValueError):
            return False
        return True

    def take_back(self) -> bool:
        """Returns whether every path is as it was."""
        try:
            for name, original in reversed(list(self._before.items())):
                path = Path(name)
                if path.is_dir() and not path.is_symlink():
                    path.rmdir()
                elif os.path.lexists(path):
                    path.unlink()
                if original:
                    path.write_bytes(original.content)
                    path.chmod(stat.S_IMODE(original.status.st_mode))
                    os.utime(path, ns=(original.status.st_atime_ns, original.status.st_mtime_ns))
        except OSError:
            return False
        self._before.clear()
        return True
