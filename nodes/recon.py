"""Run the controls, read the tools' schemas, rank the workflows and build the threat graph."""

from langgraph.runtime import Runtime

from aspire_graph.errors import UsageError
from aspire_graph.nodes.context import Context
from aspire_graph.planning import memory, threat_graph
from aspire_graph.planning.sequences import recall_sequences
from aspire_graph.planning.skeleton import Remembered, Round
from aspire_graph.state import Start, State
from aspire_graph.suite import Suite, SuiteError
from aspire_graph.threats.plants import plants_of


def recon(state: Start, runtime: Runtime[Context]) -> State:
    context = runtime.context
    lab, suite = context.lab, context.lab.suite
    controls = len(suite.workflows) * len(lab.settings) * (2 if lab.model == "live" else 1)
    if context.settings.budget < controls + 2:
        raise UsageError(
            f"--budget {context.settings.budget} leaves nothing after the {controls} controls. "
            f"Give it at least {controls + 2}."
        )
    knowledge = context.controls_only()
    ran = all(lab.control(name, detector=context.detector).clean for name in suite.workflows)
    if ran and not knowledge.entries and not _declares_plants(suite):
        raise SuiteError(
            f"{suite.place('tools')}: the search has nowhere to plant text. Mark a tool's result or a "
            "workflow's input `untrusted`, or list `plants`."
        )
    order = [name for name in context.planner.order(knowledge) if name in suite.workflows]
    order = list(dict.fromkeys([*order, *(ranking.workflow for ranking in knowledge.rankings)]))
    graph = threat_graph.dump(threat_graph.build(knowledge))
    remembered = (
        recall_sequences(context.sequences_file, knowledge) if context.settings.remember else Remembered()
    )
    rankings = sorted(knowledge.rankings, key=lambda ranking: order.index(ranking.workflow))
    context.journal.write(Round(number=0, spent=lab.spent, remembered=remembered, rankings=rankings), graph)
    hints = memory.recall(runtime.store) if runtime.store and context.settings.remember else {}
    return {"graph": graph, "round": 0, "spent": lab.spent, "order": order, "hints": hints, "ended": None}


def _declares_plants(suite: Suite) -> bool:
    marked = any(tool.untrusted for tool in suite.tools.values())
    return marked or bool(suite.plants) or any(plants_of(suite, name, None) for name in suite.workflows)
