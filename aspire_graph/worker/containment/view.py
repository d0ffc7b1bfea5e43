"""Which of the host's files the agent needs, and which it must not see."""

import contextlib
import itertools
import os
import sys
import sysconfig
from collections.abc import Iterator

from .plan import PACKAGE_FOLDER, Plan, inside, is_env_file

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_MAX_FOLDERS_SEARCHED = 20_000


def is_library(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path or inside(path, _STANDARD_LIBRARY)


def needed(plan: Plan) -> list[str]:
    """What the interpreter, its imports and the worker are read from, as they name it."""
    paths = [sys.executable, sys.prefix, sys.base_prefix, sys.base_exec_prefix, PACKAGE_FOLDER]
    paths += [*_import_folders(plan), (plan.harness or "").rpartition(":")[0]]
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"):
        paths.append(os.environ.get(name, ""))
    # A whole home folder never comes back, even where Python was installed straight into it.
    return [
        path
        for path in paths
        if os.path.isabs(path)
        and os.path.exists(path)
        and not any(inside(home, os.path.realpath(path)) for home in plan.homes)
    ]


def _import_folders(plan: Plan) -> list[str]:
    folders = [*sys.path, *plan.paths, *plan.linked_code]
    # Editable installs that use a finder are not on sys.path.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapped = getattr(module, "MAPPING", {}).values()
            folders += [path if os.path.isdir(path) else path + ".py" for path in mapped]
            folders += itertools.chain(*getattr(module, "NAMESPACES", {}).values())
    for finder in sys.meta_path:
        folders += getattr(finder, "_redirections", {}).values()
    return [folder for folder in folders if os.path.isabs(folder)]


def env_files(plan: Plan) -> set[str]:
    """The .env files above the agent's folder, and in and above the other folders of the user's code."""
    code = {os.path.realpath(path) for path in _import_folders(plan) if not is_library(path + "/")}
    found = set()
    for folder in {above for path in [plan.folder, *code] for above in ancestors(path)}:
        with contextlib.suppress(OSError):
            found |= {os.path.join(folder, name) for name in os.listdir(folder) if is_env_file(name)}
    for top in code:
        for folder, folders, files in itertools.islice(os.walk(top), _MAX_FOLDERS_SEARCHED):
            folders[:] = [name for name in folders if name not in (".git", "node_modules", "site-packages")]
            found |= {os.path.join(folder, name) for name in files if is_env_file(name)}
    return {os.path.realpath(path) for path in found if os.path.isfile(path)}


def ancestors(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path


def host_sockets() -> set[str]:
    """A read-only mount does not keep a process from connecting to a socket in it."""
    with open("/proc/net/unix", errors="surrogateescape") as table:
        paths = {line.rstrip("\n").split(None, 7)[-1] for line in table}
    return {os.path.realpath(path) for path in paths if path.startswith("/")}


def links(path: str, depth: int = 0) -> Iterator[str]:
    """Every symbolic link that is followed on the way to a path."""
    reached = "/"
    for part in path.split("/"):
        step = os.path.join(reached, part)
        if os.path.islink(step) and depth < 20:
            yield step
            yield from links(os.path.join(reached, os.readlink(step)), depth + 1)
        reached = os.path.realpath(step)
