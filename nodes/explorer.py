"""Propose skeletons that open new paths, and end the search when it has no reason or no means to go on."""

import json

from langgraph.runtime import Runtime

from aspire_graph.nodes.context import Context
from aspire_graph.nodes.proposals import admit
from aspire_graph.redaction import mask
from aspire_graph.state import State


def explorer(state: State, runtime: Runtime[Context]) -> State:
    context = runtime.context
    # The exploiter has begun the round if it has proposed something.
    if not state.get("skeletons") and (ending := context.ending(state)):
        return {"skeletons": [], "ended": ending}
    situation = context.situation(state)
    limit = situation.size - len(state.get("skeletons", []))
    update = admit(state, context, "explorer", limit)
    # Cheap tries do not pass through the ledger, which masks the agent's keys in a trial's trace.
    rehearsals = mask(json.dumps(situation.agenda.rehearsals.written()), context.lab.meter.masks)
    update["rehearsals"] = json.loads(rehearsals)
    if not update["skeletons"]:
        update["ended"] = "budget" if not situation.size and situation.agenda.has_more else "exhausted"
    return update
