"""The form that starts a search, and the caps on what it spends."""

from pathlib import Path
from typing import Any

import streamlit as st

from aspire_graph.search import Settings
from aspire_graph.suite import load_suite
from aspire_graph.ui import screen
from aspire_graph.ui.driver import Driver, Pace
from aspire_graph.ui.notation import built
from aspire_graph.ui.workspace import Workspace

MODELS = {"worst-case": "Worst-case: no key, no cost", "live": "Live: the agent's own model"}
_CAPS = {"max_calls": "Most model calls", "max_tokens": "Most tokens", "per_minute": "Calls a minute"}


def start_form(workspace: Workspace, own: Path) -> None:
    state, shown = st.session_state, workspace.searches()

    def start(pace: Pace) -> None:
        keys = {name: state[f"start-{name}"] for name in ("model", "budget", "seed", "approve", *_CAPS)}
        keys |= {"suite": load_suite(own.with_name(state["start-suite"])).path}
        keys |= {"planner": state["start-planner"].strip() or None}
        screen.choose("search", workspace.start(built(Settings, keys), pace, after=shown).name)

    with st.form("start", enter_to_submit=False):
        suite, model, budget, seed = st.columns([3, 3, 2, 2])
        with suite:
            screen.pick("Suite", {file.name: file.name for file in workspace.suites()}, "start-suite")
        with model:
            screen.pick("Model", MODELS, "start-model")
        budget.number_input("Budget, in trials", 1, value=Settings().budget, step=50, key="start-budget")
        seed.number_input("Seed", value=0, key="start-seed")
        st.toggle("Review each round's skeletons before they run", key="start-approve")
        with st.expander("Planner and caps"):
            st.text_input(
                "Planner model",
                placeholder="google_genai:gemini-flash-latest",
                help="Left empty, the built-in strategies plan and no model is called.",
                key="start-planner",
            )
            _cap_fields("start", Settings())
        with st.container(horizontal=True):
            st.form_submit_button(
                "Start search", type="primary", on_click=screen.action(lambda: start("end"), once="step")
            )
            st.form_submit_button(
                "Start and step", on_click=screen.action(lambda: start("node"), once="step")
            )
    screen.refusal()
    with screen.telling("The suite cannot be run as it is."):
        screen.part("ui.rules", workspace.suite())


def caps_form(driver: Driver, settings: Settings, *, expanded: bool) -> None:
    prefix = f"caps-{driver.folder.name}"

    def adjust() -> None:
        caps: dict[str, Any] = {name: st.session_state[f"{prefix}-{name}"] for name in _CAPS}
        driver.adjust(**caps)

    with st.expander("Caps", expanded), st.form(prefix, border=False):
        _cap_fields(prefix, settings)
        st.form_submit_button("Set caps", on_click=screen.action(adjust))


def _cap_fields(prefix: str, settings: Settings) -> None:
    for column, (name, label) in zip(st.columns(len(_CAPS)), _CAPS.items(), strict=True):
        # A field that starts with a number cannot be emptied, so the number goes in through the state.
        st.session_state.setdefault(f"{prefix}-{name}", getattr(settings, name))
        column.number_input(label, 1, value=None, placeholder="no cap", key=f"{prefix}-{name}")
