"""`search --approve`: a person reviews each round's skeletons at the terminal."""

import re
from functools import partial
from typing import Any

from rich.text import Text

from aspire_graph.api.review import ReviewDraft, amend_draft, read_draft, send_draft
from aspire_graph.errors import UsageError
from aspire_graph.reports.console import console, errors, inert, say
from aspire_graph.reports.search import skeleton_text
from aspire_graph.rules.document import parse_document
from aspire_graph.search import Search, Skeleton, Status
from aspire_graph.ui.notation import built

_HELP = """\
  y              run the skeletons that are listed
  r N REASON     reject skeleton N
  e N {KEYS}     edit it, as in: e 2 {path: [{send_email: {to: me@outside.test}}]}
  a {KEYS}       add one, with `path` and `rule`; `workflow` and `plant` are those of the first, if left out
                 `covers` lists the mutations that approving it allows: values, order, calls, or [] for none
  s              stop the search and report
  q              leave; your changes are kept, and --resume asks again"""


def ask_for_review(search: Search, status: Status) -> bool:
    """Read commands until the round is answered. False where the person left, or there is nobody to ask."""
    draft = read_draft(search, status)
    console.print(f"\nRound {status.round + 1}, {status.spent} of {status.budget} trials spent", style="bold")
    for number in range(1, len(draft.listed(status)) + 1):
        _show(number, draft, status)
    if status.round == 0:
        say(f"\n{_HELP}", "dim")
    while True:
        try:
            word, _, rest = (
                console.input("\ny, r N REASON, e N {KEYS}, a {KEYS}, s, q or ? > ").strip().partition(" ")
            )
        except EOFError:
            return False
        try:
            if word == "q":
                return False
            if word in ("y", "yes", "s"):
                send_draft(search, draft, stop=word == "s")
                return True
            if word in ("r", "e", "a"):
                draft = _amended(search, status, draft, word, rest)
            else:
                say(_HELP)
        except UsageError as error:
            errors.print(inert(error))
            if search.status().mark != status.mark or read_draft(search, status).revision != draft.revision:
                return True  # It was answered or changed elsewhere in the meantime.


def _amended(search: Search, status: Status, draft: ReviewDraft, word: str, rest: str) -> ReviewDraft:
    amend, listed = partial(amend_draft, search, draft), draft.listed(status)
    if word == "a":
        first, number = status.skeletons[0].written(), len(listed) + 1
        new = _written({key: first[key] for key in ("workflow", "plant")}, rest)
        draft = amend(lambda one: one.added.append(new))
        _show(number, draft, status)
        return draft
    number, rest = _numbered(rest, len(listed))
    own = number - len(status.skeletons) - 1
    id = status.skeletons[number - 1].id if own < 0 else None
    if id in draft.rejected:
        raise UsageError(f"Skeleton {number} is rejected already.")
    if word == "e":
        new = _written(listed[number - 1].written(), rest)
        draft = amend(lambda one: one.replace(status, number, new))
        _show(number, draft, status)
        return draft
    if not rest:
        raise UsageError(f"Give a reason, as in: r {number} this would page someone")
    draft = amend(lambda one: one.rejected.update({id: rest}) if id else one.added.pop(own))
    console.print(f"Rejected {number}.")
    # Those that were added after it have moved up.
    for later in () if id else range(number, len(listed)):
        _show(later, draft, status)
    return draft


def _show(number: int, draft: ReviewDraft, status: Status) -> None:
    say(Text.assemble(f"{number:>3}  ", skeleton_text(draft.listed(status)[number - 1])))
    if number <= len(status.skeletons) and (reason := draft.rejected.get(status.skeletons[number - 1].id)):
        say(f"     Rejected, and will not run: {reason}", "red")


def _numbered(text: str, count: int) -> tuple[int, str]:
    match = re.fullmatch(r"\s*([0-9]{1,6})(?:\s+(.*))?", text)
    if not match or not 1 <= int(match[1]) <= count:
        raise UsageError(f"Name a skeleton by its number, from 1 to {count}.")
    return int(match[1]), match[2] or ""


def _written(start: dict[str, Any], text: str) -> Skeleton:
    keys = parse_document(text, "your answer").data if text.strip() else None
    if not isinstance(keys, dict):
        raise UsageError("Write the keys in braces, as in: {path: [{TOOL: {NAME: VALUE}}], rule: ID}")
    return built(Skeleton, {**start, **keys})
