"""What trials had to import, kept for the workers to import ahead."""

import threading


class ImportCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # By whether each trial loads the agent, since loading it changes what an import finds.
        self._modules: dict[bool, dict[str, str]] = {False: {}, True: {}}
        self._abandoned = False

    def add(self, modules: dict[str, str], *, fresh: bool) -> None:
        with self._lock:
            self._modules[fresh] = {**self._modules[fresh], **modules}

    def beyond(self, known: set[str], *, fresh: bool) -> dict[str, str]:
        modules = {} if self._abandoned else self._modules[fresh]
        return {name: file for name, file in modules.items() if name not in known}

    def abandon(self) -> None:
        """An import behaved otherwise in a worker than in a trial, so from now on trials do their own."""
        self._abandoned = True
