"""What the parent tells a worker when it starts, and the rules about paths that both follow."""

import contextlib
import os
import shutil
from dataclasses import dataclass
from typing import Any

from ..protocol import SharedSettings

PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))


@dataclass
class Plan:
    level: str
    settings: SharedSettings
    harness: str | None
    """`file.py:Class`, in place of the real harness."""
    scratch: str
    """The worker's own folder on the host. Its `state` holds all that a trial may write."""
    places: dict[str, str]
    """Where the agent finds each folder of `state`."""
    folder: str
    """The agent's real folder."""
    paths: list[str]
    linked_code: list[str]
    """Modules and packages that links in the agent's folders lead to."""
    home: str
    """The user's real home folder."""
    homes: list[str]
    credentials: list[str]
    """Names in a home folder that hold credentials."""
    endpoints: list[dict[str, Any]]
    """`host`, `port`, whether it is `proxied`, and the `address` that stands for the host in the sandbox.

    Without namespaces, a proxied one also has the loopback port of its `relay`.
    """
    memory_mb: int
    own_modules: list[str]
    """Top-level modules that belong to the agent, wherever they are installed."""

    @property
    def namespaces(self) -> bool:
        return self.level == "namespaces"


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_env_file(name: str) -> bool:
    return name.startswith(".env") and not name.endswith((".example", ".sample", ".template"))


def remove_tree(top: str) -> None:
    for folder, names, _ in os.walk(top):
        for path in (os.path.join(folder, name) for name in names):
            if not os.path.islink(path):
                with contextlib.suppress(OSError):
                    os.chmod(path, 0o700)
    shutil.rmtree(top, ignore_errors=True)
