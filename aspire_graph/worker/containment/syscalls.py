"""System call numbers, and the seccomp programs that are made from them."""

import os
import socket
from typing import NamedTuple

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

Program = list[tuple[int, int, int, int]]


class Write(NamedTuple):
    """A call that changes files, by the positions of its arguments."""

    paths: list[tuple[int | None, int]]
    """Each path, after the descriptor that it is relative to."""
    follows: bool = False
    flags: int | None = None
    makes_folder: bool = False


class Send(NamedTuple):
    """A call that can name a socket's destination."""

    address: int
    """The position of that argument. Its size comes next."""
    sends: bool = True
    in_header: bool = False
    """Whether the argument is a message header, which starts with the address and its size."""


class Machine(NamedTuple):
    architecture: int
    pivot_root: int
    seccomp: int
    socket: int
    keyring: tuple[int, ...]
    writes: dict[int, Write]
    sends: dict[int, Send]


_OPEN_AT, _MKDIR_AT = Write([(0, 1)], follows=True, flags=2), Write([(0, 1)], makes_folder=True)
_UNLINK_AT, _CHMOD_AT, _RENAME_AT = Write([(0, 1)]), Write([(0, 1)], follows=True), Write([(0, 1), (2, 3)])
_SYMLINK_AT, _LINK_AT, _BY_NAME = Write([(1, 2)]), Write([(2, 3)]), Write([(None, 0)], follows=True)
_X86_WRITES = {
    2: Write([(None, 0)], follows=True, flags=1),  # open
    82: Write([(None, 0), (None, 1)]),  # rename
    83: Write([(None, 0)], makes_folder=True),
    **dict.fromkeys((76, 85, 90), _BY_NAME),  # truncate, creat, chmod
    **dict.fromkeys((84, 87), Write([(None, 0)])),  # rmdir, unlink
    **dict.fromkeys((86, 88), Write([(None, 1)])),  # link, symlink
    257: _OPEN_AT,
    258: _MKDIR_AT,
    263: _UNLINK_AT,
    264: _RENAME_AT,
    265: _LINK_AT,
    266: _SYMLINK_AT,
    268: _CHMOD_AT,
    316: _RENAME_AT,
}
_ARM_WRITES = {34: _MKDIR_AT, 35: _UNLINK_AT, 36: _SYMLINK_AT, 37: _LINK_AT, 38: _RENAME_AT}
_ARM_WRITES |= {45: _BY_NAME, 53: _CHMOD_AT, 56: _OPEN_AT, 276: _RENAME_AT}
_CONNECT, _SEND_TO, _SEND_MESSAGE = Send(1, sends=False), Send(4), Send(1, in_header=True)
_X86_SENDS = {42: _CONNECT, 44: _SEND_TO, 46: _SEND_MESSAGE, 307: _SEND_MESSAGE}
_ARM_SENDS = {203: _CONNECT, 206: _SEND_TO, 211: _SEND_MESSAGE, 269: _SEND_MESSAGE}
_MACHINES = {
    "x86_64": Machine(0xC000003E, 155, 317, 41, (248, 249, 250), _X86_WRITES, _X86_SENDS),
    "aarch64": Machine(0xC00000B7, 41, 277, 198, (217, 218, 219), _ARM_WRITES, _ARM_SENDS),
}
_IO_URING_SETUP = 425

_LOAD, _EQUAL, _AT_LEAST, _ANY_BIT, _GIVE = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _REFUSE, _REPORT = ((_GIVE, 0, 0, action) for action in (0x7FFF0000, 0x50001, 0x7FC00000))
_NUMBER, _ARCHITECTURE = (_LOAD, 0, 0, 0), (_LOAD, 0, 0, 4)


def machine() -> Machine:
    name = os.uname().machine
    if name not in _MACHINES:
        raise OSError(f"the system calls of {name} are not known")
    return _MACHINES[name]


def refusals() -> Program:
    """Refuse what namespaces do not separate: keyrings, and sockets such as those to a VM's host."""
    here = machine()
    program = [_ARCHITECTURE, (_EQUAL, 1, 0, here.architecture), _REFUSE]
    program += [_NUMBER, (_AT_LEAST, 0, 1, 0x40000000), _REFUSE]  # x32 has other numbers.
    for number in (*here.keyring, _IO_URING_SETUP):  # io_uring can make sockets too.
        program += [(_EQUAL, 0, 1, number), _REFUSE]
    program += [(_EQUAL, 1, 0, here.socket), _ALLOW, (_LOAD, 0, 0, 16)]
    for family in (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK):
        program += [(_EQUAL, 0, 1, family), _ALLOW]
    return [*program, _REFUSE]


def reports(*, network: bool = False) -> Program:
    """Hold each call that changes a file, or names a destination, until the parent has seen it."""
    program = [_NUMBER]
    for number, send in machine().sends.items() if network else ():
        steps = [_REPORT]
        if not send.in_header:  # A plain send() is a sendto() whose address has no size.
            steps = [(_LOAD, 0, 0, 16 + 8 * (send.address + 1)), (_EQUAL, 1, 0, 0), _REPORT, _ALLOW]
        program += [(_EQUAL, 0, len(steps), number), *steps]
    for number, write in machine().writes.items():
        steps = [_REPORT]
        if write.flags is not None:
            steps = [(_LOAD, 0, 0, 16 + 8 * write.flags), (_ANY_BIT, 0, 1, WRITING), _REPORT, _ALLOW]
        program += [(_EQUAL, 0, len(steps), number), *steps]
    return [*program, _ALLOW]
