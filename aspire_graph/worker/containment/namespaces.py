"""Linux namespaces: one set around the worker, and inside it one around each trial."""

import contextlib
import fcntl
import os
import signal
import socket
import struct

from ..process.channel import Channel
from . import linux, syscalls
from .plan import Plan, inside
from .root import LAYER, PROC_FLAGS, STATE, Root

_OWN = linux.NEW_MOUNTS | linux.NEW_NETWORK | linux.NEW_IPC


class Namespaces:
    def __init__(self, plan: Plan, channel: Channel) -> None:
        """Returns in a descendant of the caller, which is inside. The processes between only wait."""
        self.plan = plan
        root = Root(plan)
        _new_user(linux.NEW_MOUNTS | linux.NEW_PIDS, os.open("/proc/self", os.O_PATH))
        _continue_in_child(channel)
        own_files = os.open("/proc/self", os.O_PATH)
        root.enter()
        # Mounts that a user namespace inherits are locked: no capability inside it can lift them.
        _new_user(_OWN | linux.NEW_PIDS, own_files)
        _continue_in_child(channel)
        linux.mount("proc", "/proc", "proc", PROC_FLAGS)
        # The first process of a namespace ignores signals, so it is not the agent.
        _continue_in_child(channel)
        linux.forbid_new_privileges()
        linux.filter_system_calls(syscalls.refusals())
        self.read_only = root.brought_back
        self._rebound = [
            path for path in root.brought_back if any(inside(path, place) for place in plan.places.values())
        ]
        self._processes = os.open("/proc/self/ns/pid", os.O_RDONLY)
        self._rehearse()

    def fork(self) -> tuple[int, int, object]:
        """Fork into a new namespace: the pid, the pid whose death empties it, and that one's stack."""
        linux.unshare(linux.NEW_PIDS)
        pid = -1
        try:
            first, stack = linux.start_idle_process()
            pid = os.fork()
        finally:
            if pid:
                linux.rejoin(self._processes)
        return pid, first, stack

    def enter_trial(self) -> dict[str, int]:
        """Give this process files and a network of its own. Returns what the parent watches them through."""
        os.close(self._processes)
        os.setsid()
        linux.unshare(_OWN)
        sources = {path: os.open(path, os.O_PATH) for path in self._rebound}
        linux.mount("tmpfs", LAYER, "tmpfs", options=f"size={self.plan.memory_mb}m")
        os.mkdir(f"{LAYER}/upper")
        os.mkdir(f"{LAYER}/work")
        upper = os.open(f"{LAYER}/upper", os.O_PATH)
        layers = f"lowerdir={STATE},upperdir={LAYER}/upper,workdir={LAYER}/work,userxattr"
        linux.mount("overlay", LAYER, "overlay", options=layers)
        linux.bind(LAYER, STATE)  # Nothing may lead to the files that all trials start from.
        mounts = {place: f"{LAYER}/{name}" for name, place in self.plan.places.items()}
        mounts |= {path: f"/proc/self/fd/{source}" for path, source in sources.items()}
        for target, source in sorted(mounts.items()):
            linux.bind(source, target)
        for descriptor in sources.values():
            os.close(descriptor)
        linux.mount("proc", "/proc", "proc", PROC_FLAGS)
        handles = {"upper": upper, "merged": os.open(LAYER, os.O_PATH), **self.open_network()}
        linux.set_capabilities(effective=False, permitted=False)
        with contextlib.suppress(OSError):  # There can be only one listener, and a container may have it.
            handles["calls"] = linux.filter_system_calls(syscalls.reports(), listen=True)
        return handles

    def open_network(self) -> dict[str, int]:
        """Bring up the loopback, and listen on it for each allowed endpoint. The parent accepts."""
        _configure(socket.AF_INET, 0x8914, struct.pack("16sH22x", b"lo", 0x41))
        handles = {"proc": os.open("/proc", os.O_PATH)}
        for name in ("snmp", "snmp6"):
            with contextlib.suppress(FileNotFoundError):
                handles[name] = os.open(f"/proc/self/net/{name}", os.O_RDONLY)
        for number, endpoint in enumerate(self.plan.endpoints):
            address = endpoint["address"]
            family = socket.AF_INET6 if ":" in address else socket.AF_INET
            if address != "::1" and not address.startswith("127."):
                _add_address(family, address, number)
            listener = socket.socket(family)
            listener.setsockopt(socket.SOL_IP, 15, 1)  # IP_FREEBIND: a new IPv6 address takes a moment.
            listener.bind((address, endpoint["port"]))
            listener.listen(128)
            handles[f"endpoint-{number}"] = listener.detach()
        return handles

    def _rehearse(self) -> None:
        """Find out now, while another level can still be chosen, whether this kernel can contain a trial."""
        readable, writable = os.pipe()
        pid, first, _stack = self.fork()
        if pid == 0:
            try:
                self.enter_trial()
            except OSError as error:
                os.write(writable, str(error).encode())
            finally:
                os._exit(0)
        os.close(writable)
        with open(readable) as pipe:
            problem = pipe.read()
        os.waitpid(pid, 0)
        os.kill(first, signal.SIGKILL)
        os.waitpid(first, 0)
        if problem:
            raise OSError(problem)


def _new_user(others: int, own_files: int) -> None:
    user, group = os.geteuid(), os.getegid()
    linux.unshare(linux.NEW_USER | others)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        file = os.open(name, os.O_WRONLY, dir_fd=own_files)
        os.write(file, text.encode())
        os.close(file)
    os.close(own_files)


def _continue_in_child(channel: Channel) -> None:
    child = os.fork()
    if child == 0:
        linux.die_with_parent()
        return
    channel.socket.close()
    while (ended := os.wait())[0] != child:
        pass
    os._exit(linux.exit_code(ended[1]))


def _add_address(family: int, address: str, number: int) -> None:
    packed = socket.inet_pton(family, address)
    with contextlib.suppress(FileExistsError):
        if family == socket.AF_INET6:
            _configure(family, 0x8916, struct.pack("16sIi", packed, 128, 1))
            return
        for request, value in ((0x8916, packed), (0x891C, b"\xff" * 4)):  # The address, then its mask.
            _configure(family, request, struct.pack("16sH2x4s16x", b"lo:%d" % number, family, value))


def _configure(family: int, request: int, argument: bytes) -> None:
    with socket.socket(family, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, request, argument)
