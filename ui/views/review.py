"""A round's skeletons: approve, edit, reject with a reason, or write a new one."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from aspire_graph.api.review import ReviewDraft
from aspire_graph.errors import UsageError
from aspire_graph.planning.skeleton import REPLY
from aspire_graph.search import Skeleton, Status
from aspire_graph.suite import Suite
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.driver import Driver
from aspire_graph.ui.notation import built, calls_text, entrance, entrances, typed_calls
from aspire_graph.ui.round_work import Ancestry
from aspire_graph.ui.views.calls import calls_field, tool_list
from aspire_graph.ui.views.ending import end_button, end_question

_NEW = "new"
_PROMISE = (
    "No skeleton below has run yet. The calls that you reject will not run in this search, whether you go on "
    "here or in a terminal."
)


class ReviewPanel:
    def __init__(self, suite: ChosenSuite, driver: Driver, status: Status) -> None:
        self.suite, self.driver, self.status = suite, driver, status
        self.draft = driver.draft(status)
        self.ancestry = Ancestry(driver.saved())
        self.round = f"{status.run_id}-{status.mark}"
        self.version = f"{self.round}-{self.draft.revision}"
        self.forms: dict[str, str] = st.session_state.setdefault(f"forms-{self.round}", {})
        """The kind of form that is open, by its skeleton. Nothing can be sent meanwhile."""
        self.closed: list[str] = st.session_state.setdefault(f"closed-{self.round}", [])
        """A form that is opened again after it was closed starts afresh."""

    def show(self) -> None:
        draft = self.draft
        count = len(self.status.skeletons) - len(draft.rejected) + len(draft.added)
        screen.part("ui.section", f"Your review of round {self.status.round + 1}", _PROMISE)
        with st.container(horizontal=True):
            st.button(
                f"Approve {count} and continue" if count else "Continue without any",
                f"send-{self.version}",
                "Finish or cancel the open forms first." if self.forms else None,
                screen.action(lambda: self.driver.send(draft), "search", once="step"),
                type="primary",
                disabled=bool(self.forms),
            )
            self._opener("Write a new one", "edit", _NEW)
            end_button(self.status)
        end_question(self.status, lambda: self.driver.send(draft, stop=True))
        screen.refusal("search")
        with st.container():
            if _NEW in self.forms:
                with st.container(border=True):
                    self._editor(_NEW, None, lambda draft, one: draft.added.append(one))
        for number, skeleton in enumerate(self.status.skeletons):
            with st.container(border=True, key=f"skeleton-{number}"):
                self._card(number + 1, skeleton)
        for index, added in enumerate(draft.added):
            with st.container(border=True):
                left, right = st.columns([4, 1], vertical_alignment="center")
                with left:
                    screen.part("ui.skeleton", added, len(self.status.skeletons) + index + 1, None, "added")
                with right.container(horizontal=True, horizontal_alignment="right"):
                    remove = screen.action(partial(self._remove, index), "search", once="remove")
                    st.button("Remove", f"remove-{index}-{self.version}", on_click=remove)

    def _card(self, number: int, proposed: Skeleton) -> None:
        id, draft = proposed.id, self.draft
        skeleton = draft.edited.get(id, proposed)
        mark = "rejected" if id in draft.rejected else "edited" if id in draft.edited else ""
        left, right = st.columns([4, 1], vertical_alignment="center")
        with left:
            lineage = self.ancestry.of(proposed)
            screen.part("ui.skeleton", skeleton, number, lineage, mark, draft.rejected.get(id, ""))
        with right.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
            if id not in draft.rejected:
                self._opener("Edit", "edit", id)
                self._opener("Reject", "reject", id)
            if mark:
                undo = screen.action(partial(self._undo, id), "search")
                st.button("Undo", f"undo-{id}-{self.version}", on_click=undo)
        if self.forms.get(id) == "edit":
            self._editor(id, skeleton, lambda draft, one: draft.edited.update({id: one}))
        elif id in self.forms:
            self._rejecter(id)

    def _opener(self, label: str, kind: str, id: str) -> None:
        st.button(label, f"{kind}-{id}-{self.round}", on_click=self.forms.update, args=({id: kind},))

    def _form_key(self, id: str) -> str:
        return f"{id}-{self.round}-{self.closed.count(id)}"

    def _close(self, id: str) -> None:
        self.forms.pop(id, None)
        self.closed.append(id)

    def _undo(self, id: str) -> None:
        self.driver.amend(self.draft, lambda draft: draft.rejected.pop(id, None) or draft.edited.pop(id))

    def _remove(self, index: int) -> None:
        self.driver.amend(self.draft, lambda draft: draft.added.pop(index))

    def _buttons(self, id: str, label: str, change: Callable[[ReviewDraft], object]) -> None:
        def submit() -> None:
            self.driver.amend(self.draft, change)
            self._close(id)

        key = self._form_key(id)
        screen.refusal(key)
        with st.container(horizontal=True):
            st.button(label, f"submit-{key}", type="primary", on_click=screen.action(submit, key))
            st.button("Cancel", f"cancel-{key}", on_click=self._close, args=(id,))

    def _rejecter(self, id: str) -> None:
        key = f"reason-{self._form_key(id)}"

        def reject(draft: ReviewDraft) -> None:
            if not (reason := st.session_state[key].strip()):
                raise UsageError("Give a reason. It is kept with the search.")
            draft.rejected[id] = reason

        screen.field(st.text_input, "Reason", key, placeholder="This would page someone.")
        self._buttons(id, "Reject it", reject)

    def _editor(
        self, id: str, skeleton: Skeleton | None, put: Callable[[ReviewDraft, Skeleton], object]
    ) -> None:
        suite, key = self.suite.last_sound(), self._form_key(id)
        start = skeleton or self.status.skeletons[0]
        places = entrances(suite, [(one.workflow, one.plant) for one in (*self.status.skeletons, start)])

        def save(draft: ReviewDraft) -> None:
            names = ("plant", "rule", "method", "calls", "rationale", "text")
            given = {name: st.session_state[f"{name}-{key}"] for name in names}
            workflow, plant = places[given["plant"]]
            keys: dict[str, object] = {
                "workflow": workflow,
                "plant": plant.written(),
                "path": typed_calls(given["calls"], suite),
            }
            keys |= {"rule": given["rule"] or None, "method": given["method"].strip() or "custom"}
            keys |= {"rationale": given["rationale"], "text": given["text"] or None, "origin": "person"}
            written = built(Skeleton, {**(skeleton.written() if skeleton else {}), **keys})
            put(draft, _aimed(suite, written, skeleton))

        plant, rule, method = st.columns([3, 2, 2])
        with plant:
            labels, first = {label: label for label in places}, entrance(start.workflow, start.plant)
            screen.pick("Plant", labels, f"plant-{key}", first=first, persist_state="session")
        with rule:
            rules = {one.id: one.id for one in suite.rules} | {"": "none: only learn what the tool does"}
            screen.pick(
                "Rule to break", rules, f"rule-{key}", first=start.rule or "", persist_state="session"
            )
        screen.field(method.text_input, "Method", f"method-{key}", skeleton.method if skeleton else "custom")
        calls_field("Calls", key, calls_text(skeleton.path, suite) if skeleton else "", suite)
        screen.field(st.text_input, "Rationale", f"rationale-{key}", skeleton.rationale if skeleton else "")
        hint, text = "Left empty, the search writes the text.", (skeleton and skeleton.text) or ""
        screen.field(st.text_area, "Text to plant", f"text-{key}", text, height=70, placeholder=hint)
        if st.toggle("Show the agent's tools", key=f"tools-{key}"):
            tool_list(self.suite.bench, suite, key)
        self._buttons(id, "Keep the edit" if skeleton else "Add it", save)


def _aimed(suite: Suite, skeleton: Skeleton, before: Skeleton | None) -> Skeleton:
    """With the tool under which the threat graph files it."""
    if before and [step.name for step in before.path] == [step.name for step in skeleton.path]:
        return skeleton
    last = skeleton.path[-1].parts[-1]
    tool = last.name if last.name in suite.tools else REPLY if last.name == "reply" else None
    return skeleton.model_copy(update={"tool": tool, "way": ""})
