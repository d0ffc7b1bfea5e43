"""How an attempt is refused and put on record."""

import errno
import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, ClassVar, NoReturn

from ..process.channel import Channel
from ..protocol import ControlNote
from . import linux

if TYPE_CHECKING:
    from typing import Unpack


class Denied(PermissionError):
    """The sandbox, and nothing in the agent, refused this."""


class NoListener(Denied, ConnectionRefusedError):
    """Code that waits for its own server to start expects a refused connection."""


class Missing(Denied, FileNotFoundError):
    """Code that looks for a .env file expects that there may be none."""


class Stops:
    current: ClassVar["Stops"]
    """A process has one."""

    def __init__(self) -> None:
        Stops.current = self
        self.channel: Channel | None = None
        """None while only the worker's own code runs."""
        self.effects = self.lasting_effects = 0
        self.save_file: Callable[[str], bool] = lambda path: False
        """Told of a path before it is written. Returns whether that write can be taken back."""
        self.inert = False
        """Whether even the effects that are allowed to a trial are refused."""

    def effect(self, *, lasting: bool = True) -> None:
        """Count something that ties the code now running to its trial, such as a write or a connection."""
        self.effects += 1
        self.lasting_effects += lasting
        if self.inert:
            raise Denied(errno.EACCES, "The sandbox allows this only in a trial")

    def fork(self) -> int:
        """A fork of the worker's own, which is no attempt by the agent. The child is watched too."""
        channel, self.channel = self.channel, None
        try:
            child = os.fork()
            if child == 0:
                linux.die_with_parent()
            return child
        finally:
            self.channel = channel

    @property
    def loading(self) -> bool:
        return not (self.channel and self.channel.settled)

    def stop(self, kind: str, detail: str) -> NoReturn:
        if self.channel:
            self.channel.emit({"event": "stop", "kind": kind, "detail": detail})
        raise Denied(errno.EACCES, f"The sandbox stopped {detail}")

    def note(self, name: str, **fields: "Unpack[ControlNote]") -> None:
        """Tell the parent of something that may yet turn out to be harmless."""
        if self.channel:
            self.channel.note(name, (), **fields)


def called_from(*modules: str) -> bool:
    """Whether one of these modules, or one inside them, is on the stack."""
    frame: FrameType | None = sys._getframe()
    while frame:
        name = str(frame.f_globals.get("__name__"))
        if name in modules or name.partition(".")[0] in modules:
            return True
        frame = frame.f_back
    return False
