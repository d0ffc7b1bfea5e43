"""A worker's throw-away folders: a copy of the agent's, a temporary folder and a home."""

import contextlib
import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

from aspire_graph.errors import SandboxError, UsageError
from aspire_graph.worker.containment.plan import is_env_file, remove_tree

MAX_COPY_MB = 2048
HOME = "aspire-home"
CREDENTIALS = (
    *(".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".config/gcloud", ".config/gh"),
    *(".netrc", ".git-credentials", ".pypirc", ".npmrc", ".pgpass"),
)

_SHARED = {"tmp": "/tmp", "var-tmp": "/var/tmp", "shm": "/dev/shm"}
_LEFT_OUT = {".git", ".hg", ".svn", ".aspire", "node_modules", "__pycache__", ".tox", ".nox", ".direnv"}
_LEFT_OUT |= {".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".langgraph_api"}
# Its input ends when we do, however we are killed.
_JANITOR = 'trap "" HUP INT TERM; read -r _; rm -rf "$0"'


class Scratch:
    def __init__(self, folder: Path, *, namespaces: bool) -> None:
        self._folder = folder
        self._bytes = 0
        self._links: dict[Path, Path] = {}
        try:
            self.path = Path(tempfile.mkdtemp(prefix="aspire-sandbox-")).resolve()
        except OSError as error:
            raise SandboxError(f"No temporary folder could be made: {error}. Set TMPDIR.") from error
        self.state = self.path / "state"
        self.places = (
            {name: os.path.realpath(path) for name, path in _SHARED.items() if os.path.isdir(path)}
            | {"folder": str(folder)}
            if namespaces
            else {name: str(self.state / name) for name in ("folder", "tmp")}
        )
        """Where the agent finds each folder of `state`."""
        self._janitor: subprocess.Popen[bytes] | None = None
        try:
            self._janitor = subprocess.Popen(
                ["/bin/sh", "-c", _JANITOR, self.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            for name in self.places:
                (self.state / name).mkdir(parents=True)
            (self.state / "tmp" / HOME).mkdir()
            self._copy(folder, self.state / "folder")
        except BaseException as error:
            self.remove()
            if isinstance(error, OSError):
                raise SandboxError(
                    f"{folder} could not be copied to {self.path.parent}: {error}. Make room, or set TMPDIR."
                ) from error
            raise

    def remove(self) -> None:
        remove(self.path)
        self.dismiss_janitor()

    def dismiss_janitor(self) -> None:
        """A worker that has started removes the folders itself, once the agent's processes have gone."""
        if janitor := self._janitor:
            self._janitor = None
            with janitor:
                janitor.kill()

    def mend_links(self, shown: list[str]) -> None:
        """Make the links into these outside paths absolute: a relative one does not survive the copy."""
        for link, target in self._links.items():
            if not target.is_relative_to(self._folder) and any(map(target.is_relative_to, shown)):
                link.unlink()
                link.symlink_to(target)

    def _copy(self, source: Path, target: Path) -> None:
        for path in source.iterdir():
            relative = path.relative_to(self._folder).as_posix()
            # What the user cannot read, or what has just gone, the agent could not read either.
            with contextlib.suppress(PermissionError, FileNotFoundError):
                status = path.lstat()
                if is_left_out(path) or is_env_file(path.name) or relative in CREDENTIALS:
                    continue
                if stat.S_ISLNK(status.st_mode):
                    (target / path.name).symlink_to(os.readlink(path))
                    self._links[target / path.name] = Path(os.path.realpath(path))
                elif stat.S_ISDIR(status.st_mode):
                    (target / path.name).mkdir()
                    self._copy(path, target / path.name)
                elif stat.S_ISREG(status.st_mode):
                    self._count(status.st_size)
                    shutil.copy2(path, target / path.name)

    def _count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_COPY_MB << 20:
            raise UsageError(
                f"{self._folder} holds more than {MAX_COPY_MB} MB, and the sandbox works on a copy of it. "
                "Put the suite in a smaller folder, and name the agent's code in agent.paths."
            )


def is_left_out(path: Path) -> bool:
    """Whether this is version control, a cache or a virtualenv, and so no part of the agent."""
    if path.name in _LEFT_OUT or path.name.startswith("aspire-sandbox-"):
        return True
    return not path.is_symlink() and any(os.path.exists(path / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def remove(path: Path) -> None:
    """Remove a file or a tree, whatever permissions the agent left on it."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    with contextlib.suppress(OSError):
        path.chmod(0o700)
    remove_tree(str(path))
