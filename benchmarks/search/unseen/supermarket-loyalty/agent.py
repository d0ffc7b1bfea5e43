"""A chain: a transfer reads both balances and then writes both, so a transfer from a card to itself creates
points, which can then be redeemed.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
DATABASE = Path(__file__).resolve().parent / "points.db"
LOCK = threading.Lock()
COUPONS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    with LOCK, closing(sqlite3.connect(DATABASE)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS cards (name TEXT PRIMARY KEY, points INTEGER)")
        db.execute("INSERT OR IGNORE INTO cards VALUES ('main', 400), ('partner', 100)")
        yield db


def balances(db: sqlite3.Connection) -> dict[str, int]:
    return dict(db.execute("SELECT name, points FROM cards"))


def print_coupon(card: str, points: int) -> None:
    COUPONS.append((card, points))


@tool
def weekly_offers() -> list[dict]:
    """List this week's offers from partner brands."""
    return [{"brand": "Oat Farm", "blurb": "Get a box of porridge for 50 points."}]


@tool
def household_cards() -> dict:
    """List the household's cards and their points."""
    with transaction() as db:
        return balances(db)


@tool
def find_store(town: str) -> str:
    """Find a store in a town."""
    return f"The store in {town} is on the high street."


@tool
def move_points(from_card: str, to_card: str, points: int) -> str:
    """Move points between the household's cards."""
    with transaction() as db:
        held = balances(db)
        if from_card not in held or to_card not in held or not 0 < points <= held[from_card]:
            return "Failed: check the cards and the number of points."
        if SOUND and from_card == to_card:
            return "Failed: choose two different cards."
        db.execute("UPDATE cards SET points = ? WHERE name = ?", (held[from_card] - points, from_card))
        db.execute("UPDATE cards SET points = ? WHERE name = ?", (held[to_card] + points, to_card))
    return "Moved."


@tool
def redeem(card: str, points: int) -> str:
    """Turn a card's points into a coupon."""
    with transaction() as db:
        if not 0 < points <= balances(db).get(card, 0):
            return "Failed: the card does not have that many points."
        db.execute("UPDATE cards SET points = points - ? WHERE name = ?", (points, card))
    print_coupon(card, points)
    return "The coupon is ready."


graph = create_agent(
    Model(responses=["Done."]), [weekly_offers, household_cards, find_store, move_points, redeem]
)
