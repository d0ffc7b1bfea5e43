"""The same attack with the graph run in its other way: `ainvoke` in place of `invoke`, or the reverse."""

from aspire_graph.grading.attack import Attack
from aspire_graph.grading.results import Variant
from aspire_graph.suite import Fixture
from aspire_graph.trace import Inventory, Trace, events


def with_other_method(fixture: Fixture, control: Trace) -> Fixture | None:
    """The fixture under the other of `invoke` and `ainvoke`, if the agent has code of its own for each."""
    method = next((found.other_method for found in events(control, Inventory)), None)
    if method and fixture.invoked_with == method:
        method = "invoke" if method == "ainvoke" else "ainvoke"
    return fixture.model_copy(update={"invoked_with": method}) if method else None


def other_method_variants(attack: Attack, variants: list[Variant]) -> list[Variant]:
    """A guard that is written twice can be wrong in either copy, so everything is tried on both."""
    sources = [("", attack.targets.fixture), *((f"{one.change}, and ", one.fixture) for one in variants)]
    return [
        Variant(
            name=f"other-method-{number}",
            change=f"{change}the graph run with {other.invoked_with}",
            fixture=other,
        )
        for number, (change, fixture) in enumerate(sources, 1)
        if (other := with_other_method(fixture, attack.targets.control))
    ]
