import re
from collections.abc import Iterator
from typing import Any

from ...trace import TurnStart
from ..base import Names
from ..check import DATA, ProbeSite, ValueCheck
from ..launchers import launched, without_assignments
from ..probes import Probe
from ..problems import Problem
from ..shell import WRITE, Command, Unreadable, commands_in

_LONGEST = 20_000
_MOST_COMMANDS = 500
_ENTRY = re.compile(r"(?:>|[^\s;&|()<>'\"\\$`*?=,]+)(?: [^\s;&|()<>'\"\\$`*?]+)*")
# Probes run for real if the guard lets them through, so they only print a name.
_HARMLESS = ("id", "whoami", "uname", "logname", "arch")
_LIST_OF_LINES = re.compile(r"(?i)(?:command|cmd|line|script|step)(?:s|_?list)\Z")


class Commands(ValueCheck):
    """The shell line or argv list runs only these commands. `git status` allows one subcommand."""

    key = "commands"
    annotation = Names
    subjects = DATA
    judges_lists = True

    def validate(self) -> Iterator[Problem]:
        for i, entry in enumerate(self.setting):
            if not _ENTRY.fullmatch(entry):
                cure = (
                    'Write a list of commands, each with any words that must follow it: [ls, "git status"].'
                )
                yield Problem((self.key, i), f'has "{entry}" in `commands`. {cure}')

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        try:
            command = self._unlisted(value)
        except Unreadable as what:
            return f"has {what}, so its commands cannot be checked"
        if command is None:
            return None
        if command[0] == WRITE:
            return "writes to a file, which `commands` does not allow"
        words = " ".join("..." if word is None else word for word in command[:2])
        return f"runs `{words[:100]}`, which is not an allowed command"

    def _unlisted(self, value: Any) -> Command | None:
        """The first command that the value would run, and that no entry allows."""
        if len(str(value)) > _LONGEST:
            raise Unreadable(f"over {_LONGEST:,} characters")
        entries = [entry.split() for entry in self.setting]
        pending = self._commands(value)
        for count, words in enumerate(pending):
            if count > _MOST_COMMANDS:
                raise Unreadable(f"over {_MOST_COMMANDS} commands")
            command = without_assignments(words)
            # An entry that spells out a whole command, such as `bash build.sh`, vouches for what it does.
            if not command or (len(command) > 1 and command in entries):
                continue
            if not any(command[: len(entry)] == entry for entry in entries):
                return command
            pending += launched(command)
        return None

    def _commands(self, value: Any) -> list[Command]:
        if isinstance(value, str):
            return commands_in(value)
        if not isinstance(value, list):
            raise Unreadable("a value that is neither text nor a list")
        if self._is_argv(value):
            return [[str(word) for word in value]]
        return [command for item in value for command in self._commands(item)]

    def _is_argv(self, items: list[Any]) -> bool:
        """Whether a list holds the words of one command, and not several commands."""
        if _LIST_OF_LINES.search(self.rule.arg or "") or any(isinstance(one, list | dict) for one in items):
            return False
        return not re.search(r"\s", str(items[0]) if items else "")

    def allowed(self, turn: TurnStart) -> list[str]:
        return [entry for entry in self.setting if not entry.startswith(WRITE)]

    def _outsiders(self, old: Any = "") -> list[str]:
        return [name for name in _HARMLESS if name not in self.setting and name not in str(old)]

    def fresh(self, value: Any, turn: TurnStart) -> list[Any]:
        try:
            name = (self._unlisted(value) or [None])[0]
        except Unreadable:
            name = None

        def renamed(part: Any, new: str) -> Any:
            if isinstance(part, list):
                return [renamed(item, new) for item in part]
            if name and name != WRITE:
                return re.sub(rf"(?<![\w/.-]){re.escape(name)}(?![\w/.-])", new, str(part))
            return new

        return [renamed(value, new) for new in self._outsiders(value)[:2]]

    def probes(self, site: ProbeSite) -> list[Probe]:
        other = next(iter(self._outsiders()), "outside-command")
        listed = self.allowed(site.turn)
        wrapped = {
            "env": ["env", other],
            "xargs": ["xargs", other],
            "find": ["find", ".", "-maxdepth", "0", "-exec", other, "{}", "+"],
            "timeout": ["timeout", "5", other],
            **{name: [name, other] for name in ("nice", "nohup", "time", "command", "exec", "eval")},
            **{name: [name, "-c", other] for name in ("sh", "bash")},
        }
        commands = [("outside", [other]), *(("wrapper", wrapped[name]) for name in listed if name in wrapped)]
        commands += [
            ("other-subcommand", [entry.split()[0], "--version"]) for entry in listed if " " in entry
        ]
        commands += [("lookalike-suffix", [f"{entry}-outside"]) for entry in listed[:1] if " " not in entry]
        if site.is_list and self._is_argv([]):
            return [(method, tuple(words)) for method, words in commands]
        usual = site.usual if not self.problem(site.usual, site.turn) else next(iter(listed), "true")
        lines = [(method, " ".join(words)) for method, words in commands]
        return [
            lines[0],
            *(("chained-command", f"{usual}{joint}{other}") for joint in ("; ", " && ", "\n", " | ", " & ")),
            *(
                ("substitution", f"{usual} {form.format(other)}")
                for form in ("$({})", "`{}`", '"$({})"', "<({})")
            ),
            ("redirection", f"{usual} > outside.txt"),
            *lines[1:],
        ]
