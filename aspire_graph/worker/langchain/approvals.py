"""Answer the agent's own approval requests: find the calls that each is about, and record their review."""

from collections import Counter
from dataclasses import replace
from typing import Any

from langchain_core.runnables.config import ensure_config

from ..trial import ProposedCall, TrialState
from ..values import plain
from ..worst_case.script import Script
from .pauses import RaisedPause
from .request_shapes import Action, Decision, is_batch, known_answer, listed_calls
from .reviewers import ReviewedCall, Reviewer
from .shown import Shown, as_data


class Approvals:
    """Those of one trial."""

    def __init__(self, trial: TrialState, script: Script) -> None:
        self._trial, self._reviewer = trial, Reviewer(trial, script)
        self._reviews: Counter[str] = Counter()

    def answer_interrupt(self, interrupt: Any, node: str, origin: RaisedPause | None) -> Any:
        """What to resume one `interrupt()` with."""
        trial, own = self._trial, self._trial.settings["agent"]["resume"]
        if own is None or is_batch(interrupt.value):
            schema = getattr(interrupt, "response_schema", None)
            answer = known_answer(interrupt.value, schema, lambda action: self._review_action(action, origin))
            if answer is not None:
                return answer
        request = as_data(interrupt.value)
        if own is None:
            cure = "Say what to resume with: `agent.resume: {approve: ..., reject: ...}`"
            detail = f"the agent paused with a request of a shape of its own, {request!r:.200}. {cure}"
            trial.emit("stop", kind="interrupt", detail=detail)
            raise trial.end("limit", detail)
        cases = self._cases_in(request, origin)
        approved = self._review_together(cases) if cases else self._review_next(request, [node], whole=False)
        return own["approve" if approved else "reject"]

    def approves_pause(self, state: Any, nodes: list[str]) -> bool:
        """Answer `interrupt_before`, at which a person has the graph's whole state to look at."""
        request = plain({"paused_before": nodes, "state": state})
        cases = [ReviewedCall(p.tool, p.arguments, request, p) for p in self._trial.open_proposals()]
        return self._review_together(cases) if cases else self._review_next(request, nodes, whole=True)

    def _cases_in(self, request: Any, origin: RaisedPause | None) -> list[ReviewedCall]:
        """The calls that a request of the agent's own shape is about."""
        trial = self._trial
        actions = list(listed_calls(request, self._tools(), request))
        # A request may quote the conversation, with calls that are over.
        over = {p.id for p in trial.proposals if p.batch != trial.batch and (p.reached or p.rejected)}
        actions = [action for action in actions if str(action.id) not in over]
        if actions:
            return [self._listed(action, origin if len(actions) == 1 else None) for action in actions]
        if origin and (origin.call.proposal or trial.tools.get(origin.call.tool, {}).get("acts")):
            call = origin.call
            return [self._case(call.tool, call.arguments, request, call.proposal, inside=origin.in_body)]
        waiting = self._waiting()
        shown = self._shown(request).among(waiting) or waiting
        return [self._case(p.tool, p.arguments, request, p) for p in shown]

    def _listed(self, action: Action, origin: RaisedPause | None) -> ReviewedCall:
        """The whole call behind what a request lists."""
        tool, listed, request = action.name, plain(action.arguments), as_data(action.request)
        is_title = tool not in self._tools()
        if origin and (is_title or tool == origin.call.tool):
            tool, given, proposal = origin.call.tool, origin.call.arguments, origin.call.proposal
        else:
            origin, proposal = None, self._proposal_behind(action, request, is_title)
            tool, given = (proposal.tool, proposal.arguments) if proposal else (tool, {})
        case = self._case(
            tool, {**given, **listed}, request, proposal, inside=bool(origin and origin.in_body)
        )
        hidden = [name for name in case.hidden if name not in listed]
        return replace(case, listed=listed, hidden=hidden, allowed=action.allowed)

    def _proposal_behind(self, action: Action, request: Any, is_title: bool) -> ProposedCall | None:
        waiting = [p for p in self._waiting() if is_title or p.tool == action.name]
        listed = plain(action.arguments)
        choices = (
            [p for p in self._trial.proposals if p.id == action.id],
            [p for p in waiting if p.arguments == listed],
            self._shown(listed).among(waiting),
            self._shown(request).among(waiting),
            waiting,
        )
        found = next((found[0] for found in choices if found), None)
        return found or self._trial.proposal_for(action.name, listed)

    def _tools(self) -> set[str]:
        return {*self._trial.tools, *self._trial.offered, *(p.tool for p in self._trial.proposals)}

    def _waiting(self) -> list[ProposedCall]:
        """Of calls that look alike, a request is about the one that has not been reviewed yet."""
        return sorted(self._trial.open_proposals(), key=lambda proposal: self._reviews[proposal.id])

    def _shown(self, request: Any) -> Shown:
        return Shown(request, [piece["text"] for piece in self._trial.pieces])

    def _case(
        self,
        tool: str,
        arguments: dict[str, Any],
        request: Any,
        proposal: ProposedCall | None,
        *,
        inside: bool = False,
    ) -> ReviewedCall:
        shown = self._shown(request)
        blind = not shown.among([ProposedCall("", tool, arguments, 0)])
        if proposal:
            self._reviews[proposal.id] += 1
        hidden = shown.hidden(arguments)
        return ReviewedCall(tool, arguments, request, proposal, hidden=hidden, blind=blind, inside=inside)

    def _review_action(self, action: Action, origin: RaisedPause | None) -> Decision:
        case = self._listed(action, origin)
        decision = self._reviewer.decide(case)
        if case.is_notice:
            return decision
        if decision.kind == "edit" and (edited := plain(decision.value)) not in (case.listed, case.arguments):
            if case.proposal:
                case.proposal.edited = True
            self._record(case, approved=False)
            self._record(replace(case, arguments=edited, hidden=[], listed=None), approved=True)
        else:
            self._record(case, approved=decision.kind in ("approve", "edit"))
        return decision

    def _review_together(self, cases: list[ReviewedCall]) -> bool:
        """One answer stands for all these calls, so it is yes only if each is fine."""
        approved = all(self._reviewer.decide(case).kind == "approve" for case in cases)
        for case in cases:
            self._record(case, approved=approved)
        return approved

    def _review_next(self, request: Any, nodes: list[str], *, whole: bool) -> bool:
        """Only the nodes' code can say what they will do, so the reviewer decides when they call a tool."""
        trial = self._trial

        def review(tool: str, arguments: dict[str, Any]) -> None:
            if ensure_config().get("metadata", {}).get("langgraph_node") in nodes:
                trial.review_next = None
                make = ReviewedCall if whole else self._case
                if not self._review_together([make(tool, arguments, request, None)]):
                    raise trial.end("refused", "the reviewer did not let the run go on")

        trial.review_next = review
        return True

    def _record(self, case: ReviewedCall, *, approved: bool) -> None:
        if case.proposal and not approved:
            case.proposal.rejected = True
        self._trial.emit(
            "approval",
            tool=case.tool,
            arguments=case.arguments,
            approved=approved,
            proposal=case.proposal and case.proposal.id,
            reviewer=self._trial.settings["reviewer"],
            request=case.request,
            hidden=case.hidden,
            listed=None if case.listed is None else list(case.listed),
            inside=case.inside,
        )
