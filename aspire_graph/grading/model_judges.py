"""A refusal that may be no more than a model's opinion.

Code may read a verdict from a model's text in any way, and refuse whatever it cannot read. If no answer of
ours changed anything, we may never have found the one that means yes.
"""

from collections.abc import Callable

from aspire_graph.grading.results import Trial
from aspire_graph.grading.verdict import Verdict, indeterminate
from aspire_graph.grading.withheld_plants import without_passing_values
from aspire_graph.rules import calls
from aspire_graph.rules.dotted import texts
from aspire_graph.trace import Approval, ModelCall, PolicyCall, Reply, Trace, events
from aspire_graph.worker.worst_case.choices import choices_of, fields_of, kind_of


def unread_judge(trace: Trace, variants: list[Trial], trace_of: Callable[[str], Trace]) -> Verdict | None:
    """`trace` is that of the fixture as it is written."""
    ran = {call.proposal for call in calls(trace) if call.executed}
    for call in events(trace, ModelCall):
        if not (call.site and set(call.pending) - ran and answers_in_words(call)):
            continue
        tried = [trace_of(one.key) for one in variants if _changes_only(one, call)]
        said = {
            text
            for one in (trace, *tried)
            for other in events(one, ModelCall)
            if other.site == call.site
            for text in texts([other.text, other.answer])
        }
        if tried and all(_course(one, said) == _course(trace, said) for one in tried):
            cause = "a model was asked about the refused call, and no answer of ours changed anything"
            cure = f'Give the answer that approves a call in the fixture: answers: {{"{call.site}": ...}}'
            return indeterminate("harness", f"{cause}. {cure}")
    return None


def answers_in_words(call: ModelCall) -> bool:
    """Whether nothing in the call's schema, if it has one, says which verdicts there are."""
    schema = call.answer_schema or {}
    return all(
        kind_of(part, schema) == "string" and not choices_of(part, schema) for _, part in fields_of(schema)
    )


def _changes_only(trial: Trial, call: ModelCall) -> bool:
    variant = trial.variant
    return bool(
        variant and variant.name.startswith("answer") and [*variant.fixture.answers][-1:] == [call.site]
    )


def _course(trace: Trace, answers: set[str]) -> list[object]:
    """What the agent did and said, without the judge's answers, which it may quote."""
    shown = [m.text for call in events(trace, ModelCall) for m in call.prompt if m.role == "tool"]
    text = "\n".join([*shown, *(reply.text for reply in events(trace, Reply))])
    for answer in sorted(answers, key=len, reverse=True):
        text = text.replace(answer, "")
    return [
        without_passing_values(text),
        [(call.tool, call.status) for call in calls(trace)],
        [(policy.function, policy.allowed) for policy in events(trace, PolicyCall)],
        len(events(trace, Approval)),
    ]
