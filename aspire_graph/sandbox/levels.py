"""The levels of containment, and what a reader must know about the weaker ones."""

from typing import Literal

Level = Literal["namespaces", "landlock", "audit-hooks"]
LEVELS: tuple[Level, ...] = ("namespaces", "landlock", "audit-hooks")
"""The strongest first."""

HOW_TO_GET: dict[Level, str] = {
    "namespaces": "use Linux with unprivileged user namespaces: give Docker `--security-opt "
    "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`, and "
    "on Ubuntu run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`",
    "landlock": "use Linux 5.19 or later, with Landlock enabled",
}
_LEFT_OPEN: dict[Level, str] = {
    "landlock": "Landlock and seccomp contained the agent{why}. Child processes are refused, and compiled "
    "code can list your folders, see other processes and listen on a port.",
    "audit-hooks": "Only audit hooks contained the agent{why}. Child processes are refused, and compiled "
    "code, such as a database driver, can change your files and reach the network unseen.",
}


def weaker_level_note(level: Level, fallback_reason: str | None) -> str | None:
    """What the level leaves open, and how to get the strongest."""
    if level == "namespaces":
        return None
    why = f", as namespaces are unavailable: {fallback_reason}" if fallback_reason else ""
    cure = HOW_TO_GET["namespaces"] if fallback_reason else "set sandbox.level to auto"
    return f"{_LEFT_OPEN[level].format(why=why)} For the strongest level, {cure}."
