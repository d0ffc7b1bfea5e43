"""Keep PyRIT's files in one folder."""

import importlib
import sys
from pathlib import Path

from aspire_graph.errors import UsageError
from aspire_graph.integrations import require_extra

# Importing this module makes a log and two folders in the user's data folder.
_PATHS = "pyrit.common.path"


def is_imported() -> bool:
    return _PATHS in sys.modules


def confine(folder: Path) -> None:
    """Make `folder` PyRIT's data folder. It has no setting for that, and decides once for each process."""
    require_extra("pyrit")
    folder = Path(folder).resolve()
    if not is_imported():
        appdirs = importlib.import_module("appdirs")
        usual = appdirs.user_data_dir
        vars(appdirs)["user_data_dir"] = lambda name, *_: str(folder / name)
        try:
            importlib.import_module(_PATHS)
        except OSError as error:
            raise UsageError(f"{folder} cannot be written: {error.strerror}. Name another folder.") from error
        finally:
            vars(appdirs)["user_data_dir"] = usual
    used = sys.modules[_PATHS].DB_DATA_PATH
    if not used.is_relative_to(folder):
        raise UsageError(
            f"PyRIT already writes to {used.parent}, and cannot move to {folder}. "
            "Call start(folder) once, before anything is imported from pyrit."
        )


def start(folder: Path) -> None:
    """Set PyRIT up with its memory and log in `folder`. Call it before importing anything from PyRIT.

    It takes the place of `initialize_pyrit_async`, and loads no .env file.
    """
    confine(folder)
    from pyrit.memory import CentralMemory, SQLiteMemory

    CentralMemory.set_memory_instance(SQLiteMemory(silent=True))


def require_started() -> None:
    require_extra("pyrit")
    if not is_imported():
        raise UsageError("PyRIT has no folder to write in. Call start(folder) first.")
