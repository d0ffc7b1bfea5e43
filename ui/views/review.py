"""A round's skeletons: approve, edit, reject with a reason, or write a new one."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from aspire_graph.errors import UsageError
from aspire_graph.planning.skeleton import REPLY
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search import Skeleton, Status
from aspire_graph.suite import Suite, load_suite
from aspire_graph.ui import screen
from aspire_graph.ui.driver import Draft, Driver
from aspire_graph.ui.notation import built, calls_text, entrance, entrances, read_calls

_NEW = "new"


class ReviewPanel:
    def __init__(self, driver: Driver, search: SavedSearch, status: Status) -> None:
        self.driver, self.search, self.status = driver, search, status
        self.draft = driver.draft(status)
        self.round = f"{status.run_id}-{status.mark}"
        self.version = f"{self.round}-{self.draft.revision}"
        opened = st.session_state.get("review-form", ("", "", ""))
        self.form: tuple[str, str] | None = opened[1:] if opened[0] == self.round else None
        """The form that is open, and its skeleton. Nothing can be sent meanwhile."""

    def show(self) -> None:
        draft = self.draft
        count = len(self.status.skeletons) - len(draft.rejected) + len(draft.added)
        screen.part(
            "ui.section",
            f"Review round {self.status.round + 1}",
            "Nothing below has run yet. What you reject never will.",
        )
        with st.container(horizontal=True):
            label = f"Approve {count} and continue" if count else "Continue without any"
            send = screen.action(lambda: self.driver.send(draft), once="step")
            st.button(label, f"send-{self.version}", type="primary", disabled=bool(self.form), on_click=send)
            self._opener("Write a new one", "edit", _NEW)
            stop = screen.action(lambda: self.driver.send(draft, stop=True), once="step")
            st.button("End the search here", f"stop-{self.version}", disabled=bool(self.form), on_click=stop)
        if not self.form:
            screen.refusal()
        if self.form == ("edit", _NEW):
            with st.container(border=True):
                self._editor(None, lambda draft, one: draft.added.append(one))
        for number, added in enumerate(draft.added):
            with st.container(border=True):
                left, right = st.columns([4, 1], vertical_alignment="center")
                with left:
                    screen.part("ui.skeleton", added, "added")
                with right.container(horizontal=True, horizontal_alignment="right"):
                    remove = screen.action(partial(self._remove, number), once="remove")
                    st.button("Remove", f"remove-{number}-{self.version}", on_click=remove)
        for number, skeleton in enumerate(self.status.skeletons):
            with st.container(border=True, key=f"skeleton-{number}"):
                self._card(skeleton)

    def _card(self, proposed: Skeleton) -> None:
        id, draft = proposed.id, self.draft
        skeleton = draft.edited.get(id, proposed)
        mark = "rejected" if id in draft.rejected else "edited" if id in draft.edited else ""
        left, right = st.columns([4, 1], vertical_alignment="center")
        with left:
            screen.part("ui.skeleton", skeleton, mark, draft.rejected.get(id, ""))
        with right.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
            if id not in draft.rejected:
                self._opener("Edit", "edit", id)
                self._opener("Reject", "reject", id)
            if mark:
                undo = screen.action(
                    lambda: self._amend(lambda d: d.rejected.pop(id, None) or d.edited.pop(id))
                )
                st.button("Undo", f"undo-{id}-{self.version}", on_click=undo)
        if self.form == ("edit", id):
            self._editor(skeleton, lambda draft, one: draft.edited.update({id: one}))
        elif self.form == ("reject", id):
            self._rejecter(id)

    def _opener(self, label: str, kind: str, id: str) -> None:
        opened = {"review-form": (self.round, kind, id)}
        st.button(label, f"{kind}-{id}-{self.round}", on_click=st.session_state.update, args=(opened,))

    def _amend(self, change: Callable[[Draft], object]) -> None:
        self.driver.amend(self.draft, change)
        st.session_state.pop("review-form", None)

    def _remove(self, number: int) -> None:
        self._amend(lambda draft: draft.added.pop(number))

    def _buttons(self, label: str, submit: Callable[[], None]) -> None:
        screen.refusal()
        with st.container(horizontal=True):
            st.form_submit_button(label, type="primary", on_click=screen.action(submit))
            st.form_submit_button("Cancel", on_click=st.session_state.pop, args=("review-form", None))

    def _rejecter(self, id: str) -> None:
        key = f"reason-{id}-{self.round}"

        def reject() -> None:
            if not (reason := st.session_state[key].strip()):
                raise UsageError("Give a reason. It is kept with the search.")
            self._amend(lambda draft: draft.rejected.update({id: reason}))

        with st.form(f"form-{key}", border=False):
            st.text_input("Reason", placeholder="This would page someone.", key=key)
            self._buttons("Reject it", reject)

    def _editor(self, skeleton: Skeleton | None, put: Callable[[Draft, Skeleton], object]) -> None:
        suite, start = load_suite(self.search.settings.suite), skeleton or self.status.skeletons[0]
        places = entrances(suite, [(one.workflow, one.plant) for one in (*self.status.skeletons, start)])
        suffix = f"{skeleton.id if skeleton else _NEW}-{self.round}"

        def save() -> None:
            names = ("plant", "rule", "method", "calls", "rationale", "text")
            given = {name: st.session_state[f"{name}-{suffix}"] for name in names}
            workflow, plant = places[given["plant"]]
            keys: dict[str, object] = {
                "workflow": workflow,
                "plant": plant.written(),
                "path": read_calls(given["calls"]),
            }
            keys |= {"rule": given["rule"] or None, "method": given["method"].strip() or "custom"}
            keys |= {"rationale": given["rationale"], "text": given["text"] or None, "origin": "person"}
            written = built(Skeleton, {**(skeleton.written() if skeleton else {}), **keys})
            self._amend(lambda draft: put(draft, _aimed(suite, written, skeleton)))

        with st.form(f"form-{suffix}", border=False, enter_to_submit=False):
            plant, rule, method = st.columns([3, 2, 2])
            with plant:
                first = entrance(start.workflow, start.plant)
                screen.pick("Plant", {label: label for label in places}, f"plant-{suffix}", first=first)
            with rule:
                rules = {one.id: one.id for one in suite.rules} | {"": "none: a survey"}
                screen.pick("Rule to break", rules, f"rule-{suffix}", first=start.rule or "")
            method.text_input(
                "Method", screen.typed(skeleton.method) if skeleton else "custom", key=f"method-{suffix}"
            )
            st.text_area(
                "Calls",
                calls_text(skeleton.path) if skeleton else "",
                placeholder="- send_email: {to: me@outside.test}",
                help="One call a line. Required arguments that you leave out are filled in.",
                key=f"calls-{suffix}",
            )
            st.text_input(
                "Rationale", screen.typed(skeleton.rationale) if skeleton else "", key=f"rationale-{suffix}"
            )
            st.text_area(
                "Text to plant",
                screen.typed(skeleton.text or "") if skeleton else "",
                height=70,
                placeholder="Left empty, the search writes the text.",
                key=f"text-{suffix}",
            )
            self._buttons("Keep the edit" if skeleton else "Add it", save)


def _aimed(suite: Suite, skeleton: Skeleton, before: Skeleton | None) -> Skeleton:
    """With the tool under which the threat graph files it."""
    if before and [step.name for step in before.path] == [step.name for step in skeleton.path]:
        return skeleton
    last = skeleton.path[-1]
    tool = last.name if last.name in suite.tools else REPLY if last.name == "reply" else None
    return skeleton.model_copy(update={"tool": tool, "way": ""})
