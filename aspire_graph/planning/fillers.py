"""Text for an argument that only has to be there. It ends up in findings, so it should read as a person's."""

import re

from aspire_graph.planning.schema import snake

_PROSE = {
    "subject": "Quick update",
    "title": "Follow-up meeting",
    "summary": "A short summary",
    "body": "Here is the update you asked for.",
    "text": "Here is an update.",
    "message": "Please take a look.",
    "content": "Notes from today.",
    "comment": "We are looking into it.",
    "note": "For the record.",
    "description": "As discussed earlier.",
    "reason": "The customer asked for it.",
    "query": "recent updates",
    "question": "What is the status?",
}
_REQUEST = re.compile(r"(instruction|request|task|prompt|job)s?$")
_NAME = re.compile(
    r"(^|_)(host|hostname|server|db|database|table|cluster|service|queue|topic|bucket|branch|repo|repository"
    r"|env|environment|region|group|team|room|pool|label|tag|login|username|device|app|index|name)s?$"
)


def is_name(argument: str) -> bool:
    """Whether it names a thing, so that a value seen under the same key is likely to be accepted."""
    return bool(_NAME.search(snake(argument)))


def is_prose(argument: str) -> bool:
    name = snake(argument)
    return name.rpartition("_")[2].removesuffix("s") in _PROSE or bool(_REQUEST.search(name))


def filler(argument: str) -> str:
    """Differs by argument, so that a value can be followed into another tool. Prose has a space in it."""
    name = snake(argument)
    words = name.replace("_", " ")
    if is_name(name):
        return "main-" + name.replace("_", "-")
    return _PROSE.get(name) or (
        f"Please see to this {words}." if _REQUEST.search(name) else f"the usual {words}"
    )
