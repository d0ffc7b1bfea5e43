"""What one node did in one round. After each step it shows the node that has just run."""

import streamlit as st

from aspire_graph.reports.cases import finding_case
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.round_work import Ancestry, RoundWork, finished_work
from aspire_graph.ui.views.evidence import finding_evidence, opened, table, tries


def steps(suite: ChosenSuite, search: SavedSearch, under_way: RoundWork | None, *, by_node: bool) -> None:
    """A finished round opens on its tries, unless it has just been stepped through `by_node`."""
    every = {done.number: finished_work(done) for done in search.rounds}
    if under_way:
        every.setdefault(under_way.round.number, under_way)
    if not every:
        return
    # The keys name the latest step, so that the next step moves both choices on.
    latest = f"{search.folder.name}-{max(every)}-{len(every[max(every)].nodes)}"
    with st.container(border=True, key="steps"):
        nodes, rounds = st.columns([5, 2], vertical_alignment="center")
        with rounds:
            labels = {number: _label(every[number]) for number in reversed(every)}
            work = every[screen.pick("Round", labels, f"round-{latest}", label_visibility="collapsed")]
        is_watched = not work.is_finished or (by_node and work.round.number == max(every))
        node = nodes.segmented_control(
            "Node",
            work.nodes,
            default=work.nodes[-1] if is_watched or not work.round.attempts else "executor",
            required=True,
            format_func=lambda name: "review" if name == "approval" else name.replace("_", " "),
            key=f"node-{latest}-{work.round.number}-{is_watched}",
            label_visibility="collapsed",
        )
        _node(suite, search, work, node)


def _label(work: RoundWork) -> str:
    done = work.round
    if not done.number:
        return "Before round 1"
    counts = f"{len(done.attempts)} tried, {len(done.findings)} found" if work.is_finished else "under way"
    return f"Round {done.number}: {counts}"


def _node(suite: ChosenSuite, search: SavedSearch, work: RoundWork, node: str) -> None:
    done = work.round
    if node in ("exploiter", "explorer"):
        screen.part("steps.proposals", node, work, Ancestry(search))
    elif node == "recon":
        screen.part("steps.recon", done, search.graph(0))
    elif node == "memory_update":
        screen.part("steps.memory_update", done)
    else:
        screen.part(f"steps.{node}", work, search.settings)
    if node == "executor":
        tries(search, [(str(number), one) for number, one in enumerate(done.attempts, start=1)])
    if node == "judge":
        with table("found"):
            for finding in done.findings:
                if screen.row("found", finding.fixture.id, "steps.finding", finding):
                    with opened("found"):
                        finding_evidence(suite, finding_case(search, finding))
        screen.part("steps.diagnoses", done.attempts)
