"""A round's review in the making. It is on disk, so the terminal, every tab and a restart share it."""

import json
from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel

from aspire_graph.errors import UsageError
from aspire_graph.files import write_atomic
from aspire_graph.search import Review, Search, Skeleton, Status
from aspire_graph.search.folder import read

_FILE = "review-draft.json"


class ReviewDraft(BaseModel):
    format: Literal[1] = 1
    mark: str
    """Of the status that waits for it."""
    revision: int = 0
    rejected: dict[str, str] = {}
    edited: dict[str, Skeleton] = {}
    added: list[Skeleton] = []

    def written(self) -> dict[str, object]:
        return {
            **self.model_dump(exclude={"edited", "added"}),
            "edited": {id: skeleton.written() for id, skeleton in self.edited.items()},
            "added": [skeleton.written() for skeleton in self.added],
        }

    def listed(self, status: Status) -> list[Skeleton]:
        """The proposed skeletons as edited, rejected ones too, and then those that were added."""
        return [*(self.edited.get(one.id, one) for one in status.skeletons), *self.added]

    def replace(self, status: Status, number: int, skeleton: Skeleton) -> None:
        """`number` counts those that are `listed`, from 1."""
        if number <= len(status.skeletons):
            self.edited[status.skeletons[number - 1].id] = skeleton
        else:
            self.added[number - len(status.skeletons) - 1] = skeleton


def read_draft(search: Search, status: Status) -> ReviewDraft:
    """A damaged draft is an error, since the rejections in it would be lost."""
    file = search.folder / _FILE
    if file.exists():
        kept = read(file, ReviewDraft, "Delete it, and review this round again.")
        if kept.mark == status.mark:
            return kept
    return ReviewDraft(mark=status.mark)


def require_current(search: Search, shown: ReviewDraft) -> Status:
    status = search.status()
    if not status.waiting or status.mark != shown.mark:
        raise UsageError("That round has been answered already, so nothing was done.")
    if read_draft(search, status).revision != shown.revision:
        raise UsageError(
            "The review was changed in another tab or terminal, so nothing was done. Look again."
        )
    return status


def amend_draft(search: Search, shown: ReviewDraft, change: Callable[[ReviewDraft], object]) -> ReviewDraft:
    """Change the draft, if it is still as it was shown and all of it can be tried."""
    status = require_current(search, shown)
    draft = shown.model_copy(update={"revision": shown.revision + 1}, deep=True)
    change(draft)
    before, after = shown.listed(status), draft.listed(status)
    for skeleton in (one for one in after if one not in [*before, *status.skeletons]):
        if problems := search.problems(skeleton):
            raise UsageError(f"That cannot be tried: {problems[0]}")
    ids = [one.id for one in after]
    if twice := next((id for id in ids if ids.count(id) > 1), None):
        numbers = " and ".join(str(number) for number, id in enumerate(ids, start=1) if id == twice)
        raise UsageError(
            f"Skeletons {numbers} would have the same plant, calls and text, and so be one try. It is held "
            "against every rule anyway. Change the calls or the text."
        )
    # Checking a skeleton may load the agent, which leaves time for another change.
    require_current(search, shown)
    write_atomic(search.folder / _FILE, json.dumps(draft.written()))
    return draft


def send_draft(search: Search, shown: ReviewDraft, *, stop: bool = False) -> Status:
    """Answer the round with the draft, if it is still as it was shown."""
    number = require_current(search, shown).round + 1
    return search.review(
        Review(round=number, rejected=shown.rejected, edited=shown.edited, added=shown.added, stop=stop)
    )
