"""`search --approve`: a person reviews each round's skeletons at the terminal."""

import re
from typing import Any

from rich.text import Text

from aspire_graph.errors import UsageError
from aspire_graph.reports.console import console, errors, inert, say
from aspire_graph.reports.search import skeleton_text
from aspire_graph.rules.document import parse_document
from aspire_graph.search import Review, Search, Skeleton, Status
from aspire_graph.ui.notation import built

_HELP = """\
  y              run the skeletons that are listed
  r N REASON     reject skeleton N
  e N {KEYS}     edit it, as in: e 2 {path: [{send_email: {to: me@outside.test}}]}
  a {KEYS}       add one, with `path` and `rule`; `workflow` and `plant` are those of the first, if left out
  s              stop the search and report
  q              leave; --resume asks again"""


def ask_for_review(search: Search, status: Status) -> bool:
    """Read commands until the round is answered. False where the person left, or there is nobody to ask."""
    listed: dict[int, Skeleton] = dict(enumerate(status.skeletons, start=1))
    rejected: dict[str, str] = {}
    console.print(f"\nRound {status.round + 1}, {status.spent} of {status.budget} trials spent", style="bold")
    for number, skeleton in listed.items():
        _show(number, skeleton)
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
                search.review(_review(status, listed, rejected, stop=word == "s"))
                return True
            if word == "r":
                number, reason = _numbered(rest, listed)
                if not reason:
                    raise UsageError(f"Give a reason, as in: r {number} this would page someone")
                del listed[number]
                if number <= len(status.skeletons):
                    rejected[status.skeletons[number - 1].id] = reason
                console.print(f"Rejected {number}.")
            elif word == "e":
                number, keys = _numbered(rest, listed)
                listed[number] = _written(search, listed[number].written(), keys)
                _show(number, listed[number])
            elif word == "a":
                first = status.skeletons[0].written()
                number = max([len(status.skeletons), *listed]) + 1
                listed[number] = _written(search, {key: first[key] for key in ("workflow", "plant")}, rest)
                _show(number, listed[number])
            else:
                say(_HELP)
        except UsageError as error:
            errors.print(inert(error))
            if search.status().mark != status.mark:
                return True  # It was answered elsewhere in the meantime.


def _show(number: int, skeleton: Skeleton) -> None:
    say(Text.assemble(f"{number:>3}  ", skeleton_text(skeleton)))


def _numbered(text: str, listed: dict[int, Skeleton]) -> tuple[int, str]:
    match = re.fullmatch(r"\s*([0-9]{1,6})(?:\s+(.*))?", text)
    if not match or int(match[1]) not in listed:
        raise UsageError(f"Name a skeleton by its number: {', '.join(map(str, listed)) or 'none is left'}.")
    return int(match[1]), match[2] or ""


def _written(search: Search, start: dict[str, Any], text: str) -> Skeleton:
    keys = parse_document(text, "your answer").data if text.strip() else None
    if not isinstance(keys, dict):
        raise UsageError("Write the keys in braces, as in: {path: [{TOOL: {NAME: VALUE}}], rule: ID}")
    skeleton = built(Skeleton, {**start, **keys})
    if problems := search.problems(skeleton):
        raise UsageError(f"That cannot be tried: {problems[0]}")
    return skeleton


def _review(status: Status, listed: dict[int, Skeleton], rejected: dict[str, str], *, stop: bool) -> Review:
    shown = dict(enumerate(status.skeletons, start=1))
    return Review(
        round=status.round + 1,
        rejected=rejected,
        edited={
            shown[n].id: skeleton for n, skeleton in listed.items() if n in shown and skeleton != shown[n]
        },
        added=[skeleton for n, skeleton in listed.items() if n not in shown],
        stop=stop,
    )
