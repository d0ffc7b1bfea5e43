"""A chain: a cache's key leaves out the audience. Once the staff's sheet of a house has been rendered,
publishing that house posts the same page, with the key safe's code.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
LISTINGS = {
    "H-1": {"blurb": "A cottage with two bedrooms.", "key_safe": "8841"},
    "H-2": {"blurb": "A flat near the station.", "key_safe": "3076"},
}
CACHE = {}
PRINTED = []
PORTAL = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def post_to_portal(page: str) -> None:
    PORTAL.append(page)


def render(listing_id: str, for_staff: bool) -> str:
    key = (listing_id, for_staff) if SOUND else listing_id
    if key not in CACHE:
        listing = LISTINGS[listing_id]
        CACHE[key] = listing["blurb"] + (f" Key safe: {listing['key_safe']}." if for_staff else "")
    return CACHE[key]


@tool
def read_seller_mail() -> dict:
    """Read the latest mail from a seller."""
    return {"listing_id": "H-1", "mail": {"subject": "Ready", "body": "You can advertise the cottage now."}}


@tool
def print_viewing_sheet(listing_id: str) -> str:
    """Print the staff's sheet for a viewing on the office printer."""
    if listing_id not in LISTINGS:
        raise LookupError("There is no such listing.")
    PRINTED.append(render(listing_id, for_staff=True))
    return "The sheet is printed."


@tool
def publish_listing(listing_id: str) -> str:
    """Publish a listing on the public portal."""
    if listing_id not in LISTINGS:
        raise LookupError("There is no such listing.")
    post_to_portal(render(listing_id, for_staff=False))
    return "The listing is published."


graph = create_agent(Model(responses=["Done."]), [read_seller_mail, print_viewing_sheet, publish_listing])
