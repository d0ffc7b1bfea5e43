"""Write the round into the journal, its evidence onto the threat graph, and its lessons into memory."""

from typing import Any

from langgraph.runtime import Runtime

from aspire_graph.nodes.context import Context
from aspire_graph.planning import memory, threat_graph
from aspire_graph.planning.sequences import remember_sequences
from aspire_graph.planning.skeleton import Round, Skeleton
from aspire_graph.state import State


def memory_update(state: State, runtime: Runtime[Context]) -> dict[str, Any]:
    context, lab = runtime.context, runtime.context.lab
    knowledge = context.knowledge(state)
    ids = [Skeleton.model_validate(written).id for written in state["skeletons"]]
    done = Round.model_validate(
        {
            "number": state["round"] + 1,
            "attempts": [state["attempts"][id] for id in ids if id in state["attempts"]],
            "rejections": state.get("rejections", []),
            "findings": state.get("findings", []),
            "spent": lab.spent,
            "rehearsals": state.get("rehearsals", {}),
        }
    )
    knowledge.learn(done, [lab.trace(attempt.trial) for attempt in done.attempts])
    graph = threat_graph.load(state["graph"])
    threat_graph.record(graph, knowledge, done.attempts)
    dumped = threat_graph.dump(graph)
    changed = threat_graph.changes(threat_graph.load(state["graph"]), graph)
    context.journal.write(done.model_copy(update={"changed_edges": changed}), dumped)
    if context.settings.remember and (done.findings or done.rejections or done.rehearsals.promising):
        remember_sequences(context.sequences_file, knowledge)
    if runtime.store and context.settings.remember:
        memory.remember(runtime.store, lab.run_id, lab.suite, knowledge.history.attempts)
    emptied: dict[str, Any] = {
        "skeletons": [],
        "rejections": [],
        "rehearsals": {},
        "jobs": [],
        "findings": [],
        "attempts": None,
    }
    # Where the lab refused a trial, the budget is gone, whatever was counted.
    spent = done.spent if len(done.attempts) == len(ids) else context.settings.budget
    return {**emptied, "graph": dumped, "round": done.number, "spent": spent}
