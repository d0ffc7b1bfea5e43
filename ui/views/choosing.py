"""The choice of which run or search a page shows. Until one is picked, it is the newest."""

from contextlib import suppress
from typing import NamedTuple

from streamlit.delta_generator import DeltaGenerator

from aspire_graph.errors import AspireError
from aspire_graph.reports.cases import near
from aspire_graph.reports.listing import Listed
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.reports.standing import Standing, search_standing
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.following import follow


class ChosenSearch(NamedTuple):
    saved: SavedSearch
    standing: Standing


def pick_listed(listed: list[Listed], slot: DeltaGenerator) -> Listed:
    by_name, kind = {one.path.name: one for one in listed}, listed[0].kind
    with slot:
        labels = {name: one.label for name, one in by_name.items()}
        return by_name[screen.remembered(kind, labels, kind.capitalize())]


def chosen_search(suite: ChosenSuite, slot: DeltaGenerator) -> ChosenSearch | None:
    if not (searches := follow(lambda: suite.listed("search"))):
        return None
    one = pick_listed(searches, slot)
    follow(lambda: sorted(one.path.glob("rounds/????.json")))
    try:
        standing = follow(lambda: search_standing(one, SavedSearch(one.path), searches, suite.path))
        if not one.is_finished:
            follow(lambda: _saved(suite, one).findings)
        return ChosenSearch(_saved(suite, one), standing)
    except Exception:
        screen.part("ui.no_result", one, near(one.path))
        raise


def _saved(suite: ChosenSuite, one: Listed) -> SavedSearch:
    """The finished rounds can be read even where the checkpoints cannot. The Search page says why not."""
    with suppress(AspireError):
        if not one.is_finished and (driver := suite.driver(one.path)):
            return driver.saved()
    return SavedSearch(one.path)
