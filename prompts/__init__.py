"""The prompts of the planner roles, one Markdown file to a role."""

from importlib.resources import files


def prompt(role: str) -> str:
    """What all roles are told, then the role's own job."""
    return "\n".join((files(__name__) / f"{name}.md").read_text("utf-8") for name in ("common", role))
