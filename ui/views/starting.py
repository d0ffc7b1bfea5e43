"""The form that starts a search, and the caps on what it spends."""

from pathlib import Path
from typing import Any

import streamlit as st

from aspire_graph.search import Settings
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.driver import Driver, Pace
from aspire_graph.ui.following import follow
from aspire_graph.ui.notation import built

MODELS = {"worst-case": "Worst-case: no key, no cost", "live": "Live: the agent's own model"}
MODEL_HELP = "The worst-case model is a script that obeys all planted text, so it tests your code alone."
_CAPS = {"max_calls": "Most model calls", "max_tokens": "Most tokens", "per_minute": "Calls a minute"}


def start_form(suite: ChosenSuite, shown: list[Path]) -> None:
    """`shown` are the searches that the page lists."""
    state = st.session_state

    def start(pace: Pace) -> None:
        keys = {name: state[f"start-{name}"] for name in ("model", "budget", "seed", "approve", *_CAPS)}
        keys |= {"suite": suite.path, "planner": state["start-planner"].strip() or None}
        screen.choose("search", None)
        suite.start(built(Settings, keys), pace, after=shown)

    with st.container(border=True):
        model, budget, seed = st.columns([3, 2, 2])
        with model:
            screen.pick("Model", MODELS, "start-model", help=MODEL_HELP, persist_state="session")
        why = "A trial is one execution of a workflow. Controls and confirmations count too."
        usual = Settings().budget
        screen.field(budget.number_input, "Budget, in trials", "start-budget", usual, min_value=1, help=why)
        why = "The same seed gives the same search."
        screen.field(seed.number_input, "Seed", "start-seed", 0, step=1, help=why)
        why = "You see each planned attack, a skeleton, and may edit or reject it."
        screen.field(st.toggle, "Review each round before it runs", "start-approve", False, help=why)
        with st.expander("Planner and caps"):
            screen.field(
                st.text_input,
                "Planner model",
                "start-planner",
                placeholder="google_genai:gemini-flash-latest",
                help="A real model that suggests attacks. Left empty, no model is called.",
            )
            _cap_fields("start", Settings())
        with st.container(horizontal=True):
            whole = screen.action(lambda: start("end"), "search", once="step")
            st.button("Start search", type="primary", on_click=whole)
            st.button("Start and step", on_click=screen.action(lambda: start("node"), "search", once="step"))
    screen.refusal("search")
    if problem := follow(suite.problem):
        screen.notice("The suite cannot be run as it is.", problem, "violation")
    else:
        screen.part("ui.rules", suite.load())
    screen.part("ui.command", "In a terminal", suite.command("search"))


def caps_form(driver: Driver, settings: Settings, *, expanded: bool) -> None:
    prefix = "-".join(["caps", driver.folder.name, *(str(getattr(settings, name)) for name in _CAPS)])

    def adjust() -> None:
        caps: dict[str, Any] = {name: st.session_state[f"{prefix}-{name}"] for name in _CAPS}
        driver.adjust(**caps)

    with st.expander("Caps", expanded):
        _cap_fields(prefix, settings)
        st.button("Set caps", on_click=screen.action(adjust, "search"))


def _cap_fields(prefix: str, settings: Settings) -> None:
    for column, (name, label) in zip(st.columns(len(_CAPS)), _CAPS.items(), strict=True):
        key, cap = f"{prefix}-{name}", getattr(settings, name)
        screen.field(column.number_input, label, key, cap, min_value=1, value=None, placeholder="no cap")
