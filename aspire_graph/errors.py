"""Situations that end a command with a message in place of a result."""


class AspireError(Exception):
    """The message names the place, the cause and the cure."""

    exit_code = 3


class UsageError(AspireError):
    """A bad command or suite."""

    exit_code = 2


class SandboxError(AspireError):
    """No worker could be started or kept."""
