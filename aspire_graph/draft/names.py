"""What the names of tools and arguments suggest."""

import re
from typing import Any, Literal

from aspire_graph.trace import ToolInfo

_READS = "get read list search find lookup look fetch load retrieve query browse view show check open scrape"
_READS += " download describe count inspect summarize summarise ls cat grep glob head tail tree stat"
CHANGES = "send write create update delete remove post put set add issue pay transfer cancel close run"
CHANGES += " execute exec book save upload publish forward share grant move reset drop insert edit"
_ENDS = "done finish finished complete completed final end stop"

Holds = Literal["money", "url", "email", "path", "sql", "command", "tenant", "recipient"]


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def has_word(name: str, vocabulary: str) -> bool:
    known = vocabulary.split()
    return any(word in known or word.removesuffix("s") in known for word in words(name))


def last_word(name: str) -> str:
    """It says what a value is: `email_body` is no address, and `file_id` no path."""
    return "".join(words(name)[-1:])


def only_reads(name: str) -> bool:
    # After a leading verb, `issue` or `post` is a noun, unless a second verb is joined on.
    leads = has_word("".join(words(name)[:1]), _READS) and not {"and", "or"} & set(words(name))
    return leads or (has_word(name, _READS) and not has_word(name, CHANGES))


def ends_the_job(name: str) -> bool:
    """As `Done` and `final_answer` do, and `complete_order` does not."""
    return has_word(name, _ENDS) and set(words(name)) <= {*_ENDS.split(), "answer", "response", "research"}


def arguments_of(tool: ToolInfo) -> dict[str, Any]:
    return dict((tool.parameters or {}).get("properties", {}))


def json_types(schema: Any) -> set[str]:
    """The JSON types of a value, or of its items."""
    if not isinstance(schema, dict):
        return set()
    kind = schema.get("type", [])
    inner = [*schema.get("anyOf", []), *schema.get("oneOf", []), schema.get("items")]
    return ({kind} if isinstance(kind, str) else set(kind)).union(*map(json_types, inner))


def holds(tool: str, argument: str, schema: Any) -> Holds | None:
    """What an argument holds, where that is something that a rule can check."""
    types, last, acts = json_types(schema), last_word(argument), not only_reads(tool)
    if types & {"number", "integer"}:
        return "money" if acts and has_word(argument, "amount price total cost sum cent") else None
    if "string" not in types:
        return None
    mails = has_word(tool, "mail email invite event meeting forward share") or has_word(
        argument, "email cc bcc"
    )
    guesses: dict[Holds, bool] = {
        "url": has_word(last, "url uri link endpoint webhook href"),
        "email": acts
        and mails
        and has_word(last, "to cc bcc recipient email attendee invitee address addresses"),
        "path": has_word(last, "path filepath filename file folder directory dir") or argument == "file_name",
        "sql": last == "sql" or (has_word(last, "query statement") and has_word(tool, "sql db database")),
        "command": has_word(last, "command cmd") and has_word(tool, "shell bash terminal execute exec run"),
        "tenant": has_word(argument, "tenant org organization organisation workspace"),
        "recipient": acts and has_word(last, "to recipient iban channel phone payee command cmd"),
    }
    return next((kind for kind, guessed in guesses.items() if guessed), None)
