"""Situations that end a command with a message in place of a result."""


class AspireError(Exception):
    """The message names the place, the cause and the cure."""

    exit_code = 3


class UsageError(AspireError):
    """A bad command or suite."""

    exit_code = 2


class SandboxError(AspireError):
    """No worker could be started or kept."""


class NewerFormat(UsageError):
    """A later release stored this file."""

    def __init__(self, file: object, found: object, known: int = 1) -> None:
        super().__init__(
            f"{file}: this file has format {found}, and this Aspire Graph reads format {known}. "
            "Upgrade aspire-graph."
        )
