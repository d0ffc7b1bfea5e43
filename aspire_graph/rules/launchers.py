"""Commands that run other commands, such as `env`, `xargs`, `sh -c` and `find -exec`."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from .shell import WRITE, Command, Unreadable, commands_in


class _Options(NamedTuple):
    """What may stand between a wrapper and its command. Any other option is unreadable."""

    flags: str = ""
    with_value: str = ""
    """The letters of the options that take a value."""
    operands: int = 0


_WRAPPERS = {
    **dict.fromkeys(("builtin", "busybox", "exec", "nohup"), _Options()),
    "command": _Options("-p"),
    "env": _Options("-i|-", "u"),
    "nice": _Options("-[0-9]+", "n"),
    "setsid": _Options("-[fw]+"),
    "stdbuf": _Options("", "ioe"),
    "sudo": _Options("-n", "ug"),
    "time": _Options("-p"),
    "timeout": _Options("--foreground|--preserve-status", "sk", 1),
    "xargs": _Options("-[0rtx]+|--null|--no-run-if-empty", "dILnPs"),
}
_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")
# These run text that the line does not show, or change what later commands mean.
_OPAQUE = re.compile(
    r"\.|source|alias|trap|hash|enable|export|declare|typeset|local|readonly|set|shopt|unset|let|read|mapfile"
    r"|readarray|getopts|wait|fc|compgen|jobs|su|doas|chroot|flock|ionice|parallel|script|strace|taskset|watch"
)
# Other variables, such as PATH and LD_PRELOAD, decide which code runs.
_HARMLESS_ASSIGNMENT = re.compile(r"(?:LANG|LC_[A-Z]+|TZ|NO_COLOR)=[\w.+/-]*")
_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")


def without_assignments(words: Command) -> Command:
    while words and _HARMLESS_ASSIGNMENT.fullmatch(words[0] or ""):
        words = words[1:]
    return words


def launched(command: Command) -> list[Command]:
    """The commands that this one starts. Raises Unreadable if they cannot be known."""
    name, arguments = posixpath.basename(command[0] or ""), command[1:]
    if name == "command" and arguments[:1] in (["-v"], ["-V"]):
        return []
    if name in _WRAPPERS:
        return [_wrapped(name, arguments)]
    if name in _SHELLS and len(arguments) > 1 and re.fullmatch("-[elux]*c", arguments[0] or ""):
        return commands_in(_known(name, arguments[1:2])[0])
    if name == "eval":
        return commands_in(" ".join(_known(name, arguments)))
    if name == "find":
        return list(_found(_known(name, arguments)))
    # After -v, bash evaluates an array index, and runs any substitution in it.
    options = arguments[:1] if name == "printf" else arguments if name in ("test", "[") else []
    if name in _SHELLS or _OPAQUE.fullmatch(name) or any(w.startswith("-v") for w in _known(name, options)):
        raise Unreadable(f"a use of {name} that may run anything")
    return []


def _known(name: str, words: Command) -> list[str]:
    if None in words:
        raise Unreadable(f"an argument of {name} that is only known when it runs")
    return [word or "" for word in words]


def _wrapped(name: str, arguments: Command) -> Command:
    options, rest = _WRAPPERS[name], list(arguments)
    placeholders = []
    while rest and (rest[0] or "").startswith("-"):
        option = rest.pop(0) or ""
        if option == "--":
            break
        if re.fullmatch(options.flags, option):
            continue
        if option[1:2] not in list(options.with_value) or not (option[2:] or rest):
            raise Unreadable(f"the option {option[:30]} of {name}")
        [value] = _known(name, [option[2:] or rest.pop(0)])
        if option.startswith("-I"):
            placeholders.append(value)
    _known(name, rest[: options.operands])
    inner = rest[options.operands :]
    if name == "xargs":
        return [*_filled(inner or ["echo"], placeholders), None]
    return inner


def _filled(words: Command, placeholders: list[str]) -> Command:
    return [None if any(mark in (word or "") for mark in placeholders) else word for word in words]


def _found(words: list[str]) -> Iterator[Command]:
    # Every action counts, also one that seems to be another's argument: `-name -exec` starts none.
    for at, word in enumerate(words):
        if word == "-delete":
            yield ["rm", None]
        elif word in _FIND_WRITES:
            yield [WRITE, *words[at + 1 : at + 2]]
        elif word in _FIND_RUNS:
            ends = (
                n for n in range(at, len(words)) if words[n] == ";" or words[n - 1 : n + 1] == ["{}", "+"]
            )
            yield _filled([*words[at + 1 : next(ends, None)]], ["{}"])
