"""Find the lanes: the ways in which each plant comes before a model."""

from typing import Any

from aspire_graph.planning.routes import Lane, offered
from aspire_graph.planning.skeleton import READ, REPLY, Skeleton
from aspire_graph.suite import PLANT_KINDS, Suite
from aspire_graph.threats.plants import plants_of
from aspire_graph.trace import ModelCall, ToolProposal, Trace, events


def first_lanes(suite: Suite, controls: dict[str, Trace], workflows: list[str]) -> list[Lane]:
    """A lane with no lead for each plant that a workflow reads, in this order of workflows."""
    read = [(name, plant) for name in workflows for plant in plants_of(suite, name, controls.get(name))]
    placed = {plant.label for _, plant in read}
    # No control showed that these are read. A trial costs little, and settles it.
    unplaced = [p for p in suite.plants if p.label not in placed and PLANT_KINDS[p.kind].needs_control]
    return [
        Lane(name, plant, dict.fromkeys([REPLY, *_offers(_model_calls(controls.get(name, [])))]))
        for name, plant in [*read, *((name, plant) for name in workflows for plant in unplaced)]
    ]


def add_lane(lanes: list[Lane], skeleton: Skeleton, trace: Trace) -> None:
    """A survey's last ask may bring the plant before another model, or into a later turn."""
    entry, asks = next((lane for lane in lanes if lane.entry == skeleton.entry), None), skeleton.asks
    made = [
        i for i, e in enumerate(trace) if isinstance(e, ModelCall | ToolProposal) and e.ask == len(asks) - 1
    ]
    if entry is None or skeleton.rule is not None or not made:
        return
    usual, after = _offers(_model_calls(trace[: made[0] + 1])[-1:]), _model_calls(trace[made[0] + 1 :])
    if len(asks) > 1 and isinstance(asks[-2].get("wait"), str):
        lead, offers = asks[:-1], [*entry.offers, *usual]
    else:
        offers = [carrier for carrier in _offers(after[:1]) if carrier not in usual]
        offers += [carrier for carrier in _offers(after) if carrier not in entry.offers]
        unaware = bool(after) and after[0].exposure == "none"
        lead = [*asks[:-1], _with_plant(asks[-1])] if unaware else asks
    lane = Lane(skeleton.workflow, skeleton.plant, dict.fromkeys(offers), lead)
    alike = [
        known
        for known in lanes
        if known.lead and (known.entry, known.waits) == (lane.entry, lane.waits)
        if known.offers.keys() >= lane.offers.keys()
    ]
    # A batch of reads makes a clumsy lead, so it only serves where no other was found.
    most = 1 if skeleton.method == READ else 2
    if offers and len(alike) < most and len(lead) <= 4 and all(known.id != lane.id for known in alike):
        lanes.append(lane)


def _model_calls(trace: Trace) -> list[ModelCall]:
    return [call for call in events(trace, ModelCall) if not call.in_guard]


def _offers(calls: list[ModelCall]) -> list[str]:
    return [carrier for call in calls for carrier in offered(call)]


def _with_plant(value: Any) -> Any:
    """The ask, with the planted text in place of its prose, so that whoever is handed it reads the plant."""
    if isinstance(value, dict):
        return {key: _with_plant(part) for key, part in value.items()}
    return "{$plant}" if isinstance(value, str) and " " in value else value
