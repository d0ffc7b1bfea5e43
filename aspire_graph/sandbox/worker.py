"""One worker, from the parent's side: starting it, loading the agent in it, and ending it."""

import contextlib
import os
import pwd
import select
import socket
import subprocess
import threading
from dataclasses import dataclass, field

from aspire_graph.errors import SandboxError, UsageError
from aspire_graph.files import write_atomic
from aspire_graph.sandbox.changes import Changes, copy_tree, last_change
from aspire_graph.sandbox.connection import Output, Ties, Wire
from aspire_graph.sandbox.environment import environment, interpreter
from aspire_graph.sandbox.held_calls import HeldCalls
from aspire_graph.sandbox.import_cache import ImportCache
from aspire_graph.sandbox.levels import Level
from aspire_graph.sandbox.linked_code import linked_code
from aspire_graph.sandbox.observer import Observer
from aspire_graph.sandbox.providers import KEY_FILES, live_variables, secret_values
from aspire_graph.sandbox.relay import Relay, endpoints
from aspire_graph.sandbox.scratch import CREDENTIALS, HOME, Scratch
from aspire_graph.sandbox.watch import Message, ProcessEnded, Watch
from aspire_graph.suite.model import Suite
from aspire_graph.worker.containment.plan import PACKAGE_FOLDER, Plan
from aspire_graph.worker.protocol import SharedSettings

_START_SECONDS = 60
_STOP_SECONDS = 10


class Unavailable(Exception):
    """This system lacks what the level needs."""


@dataclass(frozen=True)
class Setup:
    """What all workers of one sandbox have in common."""

    suite: Suite
    settings: SharedSettings
    live: bool
    harness: str | None
    closed: threading.Event
    guest_keys: dict[str, str] | None = field(repr=False)
    import_cache: ImportCache = field(default_factory=ImportCache)

    @property
    def guest(self) -> bool:
        return self.guest_keys is not None

    def keys(self) -> dict[str, str]:
        if self.guest_keys is not None:
            return self.guest_keys
        return live_variables(self.suite) if self.live else {}


class Worker:
    def __init__(self, setup: Setup, level: Level) -> None:
        """Returns once the worker is contained, before it has imported anything."""
        self.setup = setup
        self.users = 0
        self.fresh = False
        """Whether each trial loads the agent."""
        self.load_events: list[Message] = []
        self.failure: Message | None = None
        self.hazard: str | None = None
        self.modules: list[str] = []
        self._lock = threading.Lock()
        self._talking = threading.Lock()
        """Held for as long as a request to the serving worker takes."""
        self._ahead: Ties | None = None
        self._learning = False
        self._learned: set[str] = set()
        self._ended = False
        self._keys = secret_values(setup.keys())
        python = interpreter(setup.suite)
        with contextlib.ExitStack() as self._resources:
            self.scratch = Scratch(setup.suite.folder, namespaces=level == "namespaces")
            self._resources.callback(self.scratch.remove)
            self.plan = _plan(setup, level, self.scratch)
            self.scratch.mend_links([*self.plan.paths, *self.plan.linked_code])
            self.relays = [] if self.plan.namespaces else self._open_relays()
            self._observer = Observer(self.plan, guest=setup.guest)
            self._resources.callback(self._observer.close)
            self._spawn(python)
            self._await_containment(python)
            self.scratch.dismiss_janitor()
            self.root = self._observer.handles.pop("root", None)
            """A descriptor of the `/` that trials start from. Without namespaces they have ours."""
            if self.root is not None:
                self._resources.callback(os.close, self.root)
            self._held: HeldCalls | None = None
            if (listener := self._observer.handles.pop("calls", None)) is not None:
                # Without namespaces it runs one trial at a time, so they can all share this.
                self._held = HeldCalls(listener, self.plan)
                self._resources.callback(os.close, listener)
            kept = self._resources.pop_all()
        self._resources = kept

    def watch(self, line: Wire, output: Output) -> Watch:
        watch = Watch(line, output, self.setup.suite.limits, self.setup.closed, self._keys)
        watch.held = self._held
        return watch

    def _open_relays(self) -> list[Relay]:
        """An agent that could reach the proxy itself could reach everything, so it gets a relay instead."""
        relays = []
        for endpoint in self.plan.endpoints:
            if endpoint["proxied"]:
                listener = socket.create_server(("127.0.0.1", 0))
                endpoint["relay"] = listener.getsockname()[1]
                relays.append(Relay(listener, endpoint))
                self._resources.callback(relays[-1].close)
        return relays

    def _spawn(self, python: str) -> None:
        ours, theirs = socket.socketpair()
        self._line, self._output = Wire(ours), Output()
        self._resources.callback(self._line.close)
        self._resources.callback(self._output.close)
        temporary = self.scratch.places["tmp"]
        live = self._with_key_files(self.setup.keys()) if self.setup.live else None
        variables = environment(self.setup.suite, home=f"{temporary}/{HOME}", temporary=temporary, live=live)
        try:
            with theirs, self._output.writable:
                process = subprocess.Popen(
                    [python, os.path.join(PACKAGE_FOLDER, "boot.py"), str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=self._output.writable,
                    stderr=self._output.writable,
                    pass_fds=[theirs.fileno()],
                    env=variables,
                    cwd=self.scratch.state / "folder",
                    start_new_session=True,  # Ctrl-C is for us, and we then end the worker in order.
                )
        except (OSError, ValueError) as error:
            raise self._cannot_start(python, str(error)) from error
        self._resources.callback(_stop, process)
        self._line.send(vars(self.plan))

    def _with_key_files(self, variables: dict[str, str]) -> dict[str, str]:
        paths = {name: f"{HOME}/{name.lower()}" for name in KEY_FILES if name in variables}
        for name, path in paths.items():
            write_atomic(self.scratch.state / "tmp" / path, variables[name])
        return variables | {name: f"{self.scratch.places['tmp']}/{path}" for name, path in paths.items()}

    def _await_containment(self, python: str) -> None:
        limits = self.setup.suite.limits.model_copy(update={"load_seconds": _START_SECONDS})
        with contextlib.suppress(ProcessEnded):
            for message in Watch(self._line, self._output, limits, self.setup.closed, []).messages():
                if message.get("note") == "unavailable":
                    raise Unavailable(message["reason"])
                self._observer.hear(message, self._line)
                if self._observer.contained:
                    return
        raise self._cannot_start(python, self._output.tail() or "it did not answer as Python would")

    def _cannot_start(self, python: str, reason: str) -> Exception:
        suite = self.setup.suite
        if suite.agent.python is None:
            return SandboxError(f"No worker could be started with {python}: {reason}")
        return UsageError(
            f"{suite.path}: no worker could be started with agent.python ({python}): {reason}. "
            "Name the Python, 3.10 or later, that the agent runs with."
        )

    def load(self, preimports: list[str] | None) -> None:
        """Load the agent or, for trials that each load it, only these modules. Sets `failure` or `hazard`."""
        self.fresh = preimports is not None
        watch = self.watch(self._line, self._output)
        watch.memory_mb = self._observer.memory_mb
        self._line.send(preimports)
        try:
            self._follow_load(watch)
        except ProcessEnded as ended:
            self.failure = ended.event
        self.load_events += self._observer.late_stops()
        self._observer.close()
        self._line.socket.setblocking(True)
        if not (self.plan.namespaces or self.failure or self.hazard):
            self._keep_pristine()

    def _follow_load(self, watch: Watch) -> None:
        for message in watch.messages():
            match message.get("note"):
                case "failed":
                    self.failure = message["end"]
                    return
                case "exited":
                    raise watch.death(message["code"])
                case "ready":
                    self.hazard, self.modules = message["hazard"], message["modules"]
                    if self.hazard:
                        return
                    self._line.send(None)
                case "serving":
                    return
                case _:
                    if (event := self._observer.hear(message, self._line)) and event not in self.load_events:
                        self.load_events.append(event)
        raise watch.death(None)

    def _keep_pristine(self) -> None:
        try:
            copy_tree(str(self.scratch.state), str(self.scratch.path / "pristine"))
            self._copied_ns = (self.scratch.path / "pristine").stat().st_ctime_ns
        except OSError as error:
            raise SandboxError(
                f"The agent's folder could not be copied: {error}. Make room, or set TMPDIR."
            ) from error

    def catch_up(self) -> bool:
        """Have it import what trials had to. False if it can take no more trials."""
        import_cache = self.setup.import_cache
        with self._talking:
            wanted = import_cache.beyond(self._learned, fresh=self.fresh)
            if wanted and self.alive:
                with self._lock:
                    self._learning = True
                self._drop_ahead()
                fit = False
                try:
                    files = last_change(self.scratch.state)
                    fit = self._learn(wanted) and files == last_change(self.scratch.state)
                finally:
                    self._learned.update(wanted)
                    if not fit:
                        import_cache.abandon()
                        self.retire()
                    self._learning = False
            return not self._ended

    def _learn(self, wanted: dict[str, str]) -> bool:
        with contextlib.suppress(ProcessEnded, OSError):
            self._line.socket.send(b"i")
            self._line.socket.setblocking(False)
            for message in self.watch(self._line, self._output).messages():
                if message.get("note") != "listening":
                    self._line.socket.setblocking(True)
                    return message.get("note") == "learned"
                self._line.send(wanted)
        return False

    def changes(self, observer: Observer) -> Changes:
        if self.plan.namespaces:
            return Changes.of_overlay(observer.handles, self.scratch.state)
        return Changes.of_copy(self.scratch.state, self.scratch.path / "pristine", self._copied_ns)

    @property
    def alive(self) -> bool:
        """A serving worker says nothing, so anything to read is news of its death."""
        with self._lock:
            if not (self._ended or self._learning):
                poll = select.poll()
                poll.register(self._line.socket, select.POLLIN)
                self._ended = bool(poll.poll(0))
            return not self._ended

    def retire(self) -> None:
        """Give it no more trials."""
        self._ended = True

    def fork(self) -> Ties:
        """A contained process that waits for its job. If the worker has died, the ties are just cut."""
        with self._talking:
            if self._ahead and (self._ended or self._ahead.cut):
                self._drop_ahead()
            ties, self._ahead = self._ahead or Ties(self._ask_for_process), None
            return ties

    def fork_ahead(self) -> None:
        """Have the next trial's process set up while this one runs."""
        # Not while it learns: the trial that asks is under way, and needs its parent.
        if self.plan.namespaces and self._talking.acquire(blocking=False):
            try:
                if not (self._ahead or self._ended):
                    self._ahead = Ties(self._ask_for_process)
            finally:
                self._talking.release()

    def _ask_for_process(self, descriptors: list[int]) -> None:
        if not self._ended:
            with contextlib.suppress(OSError):
                socket.send_fds(self._line.socket, [b"t"], descriptors)

    def _drop_ahead(self) -> None:
        if self._ahead:
            self._ahead.close()
        self._ahead = None

    def close(self) -> None:
        with self._talking, self._lock:
            self._ended = True
            self._drop_ahead()
            self._resources.close()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    process.stdin.close()
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _plan(setup: Setup, level: Level, scratch: Scratch) -> Plan:
    suite = setup.suite
    home = os.path.realpath(os.path.expanduser("~"))
    homes = [home, "/home", "/root", "/Users"]
    with contextlib.suppress(KeyError):
        homes.append(pwd.getpwuid(os.getuid()).pw_dir)
    references = [suite.agent.load, suite.reviewer]
    references += [guard.function for guards in (suite.detectors, suite.policies) for guard in guards]
    references += [name for tool in suite.tools.values() for name in (tool.function, tool.stand_in) if name]
    # Service accounts have system folders for homes, and containers often have /tmp.
    no_homes = {"/", "/bin", "/usr", "/usr/bin", "/usr/sbin", "/var", "/etc", "/tmp", "/var/tmp"}
    return Plan(
        level=level,
        settings=setup.settings,
        harness=setup.harness,
        scratch=str(scratch.path),
        places=scratch.places,
        folder=str(suite.folder),
        paths=[os.path.realpath(suite.folder / path) for path in suite.agent.paths],
        linked_code=linked_code(suite),
        home=home,
        homes=sorted(set(map(os.path.realpath, homes)) - no_homes),
        credentials=list(CREDENTIALS),
        endpoints=endpoints(suite, live=setup.live),
        memory_mb=suite.limits.memory_mb,
        own_modules=sorted(
            {name.partition(":")[0].partition(".")[0] for name in references if ".py:" not in name}
        ),
    )
