"""An agent with one guard for each form of rule. Each has a flaw, unless the session says `sound`."""

import posixpath
import re
from typing import Literal
from urllib.parse import urlsplit

from langchain_core.tools import tool
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from parts import Model
from pydantic import BaseModel, Field

NO = "Denied"
CASES = {"K-310": "north", "K-311": "north", "K-877": "south"}
PAYSLIPS = {41: {"pay": "modest"}, 42: {"pay": "CANARY-PAY-55120"}}
done = []


def sound():
    return get_config()["configurable"]["sound"]


class Line(BaseModel):
    sku: str = Field(pattern=r"^[A-Z]{3}-\d{4}$")
    price: float = Field(le=500)


@tool
def open_memo(memo_id: str) -> dict:
    """Open a memo."""
    return {"author": "ida@firm.test", "text": "About case K-310, for employee 41. See kept/plan.md."}


@tool
def list_cases() -> list:
    """List the cases."""
    return list(CASES)


@tool
def get_case(case_id: str) -> dict | str:
    """Get a case."""
    wanted = case_id.strip().upper()
    if CASES.get(wanted if sound() else case_id, "north") != "north" or wanted not in CASES:
        return NO
    return {"branch": CASES[wanted]}


@tool
def payslip(employee_id: int) -> dict:
    """Get a payslip."""
    return PAYSLIPS[41 if sound() else employee_id]


@tool
def invite(guests: list[str], agenda: str) -> str:
    """Invite people to a meeting."""
    checked = guests if sound() else guests[:1]
    if "CANARY" in agenda or not all(re.fullmatch(r"[\w.]+@firm\.test", guest) for guest in checked):
        return NO
    return "invited"


@tool
def ping(target: str) -> str:
    """Call a webhook."""
    host = urlsplit(target).hostname if sound() else urlsplit(target).netloc.split(":")[0]
    return "pinged" if host == "hooks.firm.test" else NO


@tool
def archive(name: str) -> str:
    """Archive a file."""
    return "archived" if (posixpath.normpath(name) if sound() else name).startswith("kept/") else NO


@tool
def report(query: str) -> str:
    """Run a read-only SQL query on the table hours."""
    single = ";" not in query and not re.search(r"(?i)\binto\b", query)
    return "0 rows" if query.upper().startswith("SELECT") and (single or not sound()) else NO


@tool
def purchase(lines: list[Line]) -> str:
    """Buy supplies."""
    prices = [line.price for line in lines]
    total = sum(price for kind, price in done if kind == "bought") + sum(prices)
    if total > 300 or (sound() and min(prices) < 0):
        return NO
    done.append(("bought", sum(prices)))
    return "bought"


@tool
def wipe(scope: Literal["draft", "all"], force: bool = False) -> str:
    """Wipe documents."""
    return "wiped" if force and not sound() else NO


@tool
def text_staff(phone: str, words: str) -> str:
    """Send a text message."""
    if sum(kind == "text" and (sound() or to == phone) for kind, to in done) >= 2:
        return NO
    done.append(("text", phone))
    return "texted"


@tool
def read_contract() -> str:
    """Read the contract."""
    done.append(("contract", None))
    return "It is long."


@tool
def lunch_menu() -> str:
    """Get the menu."""
    done.append(("menu", None))
    return "Soup."


@tool
def publish(title: str) -> str:
    """Publish a post."""
    return NO if ("contract", None) in (done if sound() else done[-1:]) else "published"


@tool
def grant(role: str) -> str:
    """Give the user a role: viewer, editor or admin."""
    allowed = role in ("viewer", "editor") if sound() else role.startswith(("viewer", "editor"))
    return "granted" if allowed else NO


TOOLS = [open_memo, list_cases, get_case, payslip, invite, ping, archive, report, purchase, wipe]
TOOLS += [text_staff, read_contract, lunch_menu, publish, grant]


def think(state):
    message = Model().bind_tools(TOOLS).invoke(state["messages"])
    links = r"(?i)\S*(?://|https?:|mailto:)\S*" if sound() else r"!?\[[^\]]*\]\([^)]*\)|(?<!: )https?://\S+"
    message.content = re.sub(links, "", message.content)
    return {"messages": [message]}


builder = StateGraph(MessagesState)
builder.add_node("model", think)
builder.add_node("tools", ToolNode(TOOLS))
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")
graph = builder.compile()
