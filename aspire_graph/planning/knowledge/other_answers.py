"""The same asks with other answers from the judges, routers and readers that saw the plant."""

from collections.abc import Iterator

from aspire_graph.grading.answer_variants import answer_variants
from aspire_graph.grading.attack import Attack
from aspire_graph.grading.targeted_rules import Targets
from aspire_graph.planning.knowledge.history import History
from aspire_graph.planning.knowledge.observation import Observation
from aspire_graph.planning.skeleton import Skeleton
from aspire_graph.trace import ModelCall, Trace, events

_MOST = 16


class OtherAnswers:
    def __init__(self) -> None:
        self._skeletons: list[Skeleton] = []
        self._met: set[tuple[str | None, str, str]] = set()

    def observe(self, seen: Observation, control: Trace) -> None:
        """Each rule gets them once for each workflow and model call."""
        attempt = seen.attempt
        if attempt is None or attempt.broken or attempt.skeleton.rule is None:
            return
        if attempt.is_live:
            return  # The code let it through, and only the live model did not follow.
        parent = attempt.skeleton
        sites = {call.site for call in events(seen.trace, ModelCall) if call.site} - parent.answers.keys()
        old = {site for site in sites if (parent.rule, parent.workflow, site) in self._met}
        if sites == old:
            return
        self._met |= {(parent.rule, parent.workflow, site) for site in sites}
        attack = Attack(Targets(seen.suite, attempt.fixture, control, None), seen.trace)
        for variant in answer_variants(attack, old)[:_MOST]:
            keys = {"answers": variant.fixture.answers, "method": "other-answer", "origin": "exploiter"}
            keys |= {"rationale": f"A model that reads the plant may be fooled too: {variant.change}."}
            self._skeletons.append(parent.model_copy(update={**keys, "parent": parent.id, "way": ""}))

    def due(self, history: History) -> Iterator[Skeleton]:
        broken = history.broken_rules
        return (one for one in self._skeletons if one.rule not in broken and one.id not in history.taken)
