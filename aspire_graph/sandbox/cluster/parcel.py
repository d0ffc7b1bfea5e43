"""What a Dask worker is sent: the agent's folders, the suite and the keys. No file system is shared."""

import contextlib
import hashlib
import io
import os
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import cast

from aspire_graph.errors import UsageError
from aspire_graph.sandbox.environment import interpreter
from aspire_graph.sandbox.linked_code import linked_code
from aspire_graph.sandbox.providers import live_variables
from aspire_graph.sandbox.scratch import Scratch
from aspire_graph.sandbox.watch import Message
from aspire_graph.suite.model import Suite
from aspire_graph.worker.containment.plan import PACKAGE_FOLDER, inside
from aspire_graph.worker.protocol import SharedSettings

MAX_PARCEL_MB = 256


@dataclass(frozen=True, repr=False)  # Dask logs the arguments of a call that fails, and this holds keys.
class Parcel:
    archive: bytes
    """Each folder under its full path, so that the ways between them stay the same."""
    file: str
    suite: Message
    settings: SharedSettings
    keys: dict[str, str]
    live: bool
    jobs: int
    harness: str | None

    def unpack(self, root: Path) -> Suite:
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            archive.extractall(root, filter="tar")
        suite = Suite.model_validate(self.suite)
        suite._path = root / self.file.lstrip("/")
        return suite


def pack(suite: Suite, settings: SharedSettings, *, jobs: int, live: bool, harness: str | None) -> Parcel:
    folders = [os.path.realpath(suite.folder / path) for path in suite.agent.paths]
    moved: Message = {"paths": [os.path.relpath(folder, suite.folder) for folder in folders]}
    if "/" in (suite.agent.python or ""):
        moved["python"] = interpreter(suite)  # A virtualenv cannot be moved, so workers need their own there.
    written = suite.model_dump(mode="json", exclude_unset=True, exclude={"fixtures"})
    return Parcel(
        archive=_archive({str(suite.folder), *filter(os.path.isdir, folders), *linked_code(suite)}),
        file=str(suite.folder / suite.path.name),
        suite=written | {"agent": written["agent"] | moved},
        settings=cast(SharedSettings, {**settings, "agent": {**settings.get("agent", {}), **moved}}),
        keys=live_variables(suite) if live else {},
        live=live,
        jobs=jobs,
        harness=harness,
    )


def _archive(folders: set[str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for folder in sorted(folders):
            if os.path.isfile(folder):  # A module that is linked in.
                archive.add(folder, folder.lstrip("/"))
                continue
            # What a trial's own copy leaves out, such as .env, never leaves this machine.
            copy = Scratch(Path(folder), namespaces=False)
            try:
                archive.add(copy.state / "folder", folder.lstrip("/"), filter=_outside(folders, folder))
            finally:
                copy.remove()
            if buffer.tell() > MAX_PARCEL_MB << 20:
                raise UsageError(
                    f"{folder} is over {MAX_PARCEL_MB} MB when packed, and each Dask worker gets a copy. "
                    "Move what the agent does not need out of it."
                )
    return buffer.getvalue()


def _outside(folders: set[str], top: str) -> Callable[[tarfile.TarInfo], tarfile.TarInfo | None]:
    """A folder inside another is packed once, by itself."""
    inner = {folder for folder in folders if folder != top and inside(folder, top)}
    return lambda entry: None if f"/{entry.name}" in inner else entry


def versions() -> dict[str, str]:
    """What must be the same on every machine for a trial to give the same trace."""
    code = hashlib.sha256()
    for folder in (Path(PACKAGE_FOLDER), Path(__file__).parent.parent):
        for file in sorted(folder.rglob("*.py")):
            code.update(file.read_bytes())
    found = {"Python": "{}.{}".format(*sys.version_info)}
    for name in ("aspire-graph", "distributed", "langchain", "langchain-core", "langgraph"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found | {"Aspire Graph's sandbox": f"build {code.hexdigest()[:8]}"}
