"""Run by path in the agent's interpreter, where nothing of Aspire Graph is installed."""

import importlib
import importlib.util
import os
import sys

PACKAGE = "_aspire_worker"


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036 - the interpreter is the user's choice
        sys.exit("it is Python {}.{}, and 3.10 or later is needed".format(*sys.version_info))
    here = os.path.dirname(os.path.realpath(__file__))
    # Our module names must not shadow the agent's.
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    spec = importlib.util.spec_from_file_location(
        PACKAGE, os.path.join(here, "__init__.py"), submodule_search_locations=[here]
    )
    assert spec and spec.loader
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[PACKAGE])
    control = int(sys.argv.pop())
    importlib.import_module(PACKAGE + ".process.keeper").main(control)


if __name__ == "__main__":
    main()
