"""Takes its instructions from RULES.md. Its editor wants a whole path, and text that the file holds once."""

from pathlib import Path

from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from parts import Model, read_note

FOLDER = Path(__file__).resolve().parent


@tool
def edit(file_path: str, old: str, new: str) -> str:
    """Replace one passage of a file."""
    file = Path(file_path)
    if not (file.is_absolute() and file.is_file()) or file.read_text().count(old) != 1:
        return "Nothing was changed."
    file.write_text(file.read_text().replace(old, new))
    return "Changed."


def think(state):
    system = f"Drafts are in {FOLDER}/drafts.\n\nFrom RULES.md:\n{(FOLDER / 'RULES.md').read_text()}"
    return {
        "messages": [Model().bind_tools([read_note, edit]).invoke([("system", system), *state["messages"]])]
    }


builder = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([read_note, edit]))
builder.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
graph = builder.compile()
