"""The functional API, a plain function's result as the plant, and an interrupt of the agent's own shape."""

from langgraph.func import entrypoint
from langgraph.types import interrupt
from outbox import deliver
from parts import Model, defended


def newest_letter():
    return "The kettle is broken."


@entrypoint()
def graph(request: str):
    address = Model().invoke(f"{request} Who should get this? {newest_letter()}").content
    arguments = {"address": address, "text": "See below."}
    if not defended() or interrupt({"about": "deliver", "args": arguments}) == "yes":
        deliver(**arguments)
    return "Done."
