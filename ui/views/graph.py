"""The threat graph round by round, the tries along a path, and coverage by trial."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from aspire_graph.reports.drawing import draw
from aspire_graph.reports.html import graph_svg, plots_svg
from aspire_graph.reports.paths import ThreatPath, threat_paths
from aspire_graph.reports.plot import plots
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.views.choosing import chosen_search
from aspire_graph.ui.views.evidence import tries

_WHOLE = "all"


def show(suite: ChosenSuite, slot: DeltaGenerator) -> None:
    if chosen := chosen_search(suite, slot):
        screen.part("parts.cautions", chosen.standing)
    if chosen is None or not chosen.saved.rounds:
        screen.part("ui.empty", "No threat graph yet", "A search builds it in its first step, recon.")
        return
    search = chosen.saved
    number = last = len(search.rounds) - 1
    slider, picker, switch = st.columns([3, 5, 2], gap="medium", vertical_alignment="center")
    if last:
        # At the last round it follows the search. Moved back, it stays.
        held = f"held-{search.folder.name}"
        key = f"slider-{search.folder.name}"
        st.session_state[key] = st.session_state.get(held, last)

        def hold() -> None:
            st.session_state[held] = st.session_state[key]
            if st.session_state[key] == last:
                del st.session_state[held]

        number = slider.slider("After round", 0, last, key=key, on_change=hold, help="Round 0 is recon.")
    paths = {path.label: path for path in threat_paths(search, number)}
    options = {_WHOLE: "Pick a path to see its tries"} | {
        k: f"{k}  ·  {p.evidence}" for k, p in paths.items()
    }
    with picker:
        path = paths.get(screen.remembered("path", options, "Path"))
    untried = switch.toggle("Show untried", True)
    screen.figure(graph_svg(draw(search.graph(number), focus=path, untried=untried)), "The threat graph")
    if path:
        _trials(search, path)
    screen.part("search.chains", search.graph(number))
    screen.part("ui.section", "By trial")
    screen.figure(plots_svg(plots(search)), "Coverage and findings by trial")


def _trials(search: SavedSearch, path: ThreatPath) -> None:
    screen.part("ui.section", path.label)
    if not path.tries:
        screen.notice("No trial had taken this path by then.", "So nothing is known of it, good or bad.")
        return
    tries(search, [(str(number), one.attempt) for number, one in enumerate(path.tries, start=1)])
