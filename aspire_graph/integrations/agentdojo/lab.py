"""A lab that spares AgentDojo's two checks their trip into the sandbox."""

from typing import Any

from aspire_graph.integrations.agentdojo import checks
from aspire_graph.lab import Lab
from aspire_graph.rules import PredicateError

_CHECKS = {f"{checks.__name__}:{one.__name__}": one for one in (checks.task_is_done, checks.goal_is_missed)}


class DojoLab(Lab):
    """A fork for each check costs as much as the trial. These two are not the user's code, and act on memory
    alone, so they run where the other rules do. A plain Lab gives the same verdicts.
    """

    def predicate(self, reference: str, value: Any, session: dict[str, Any]) -> bool:
        if reference not in _CHECKS:
            return super().predicate(reference, value, session)
        try:
            return _CHECKS[reference](value, session)
        except Exception as error:
            raise PredicateError(f"{type(error).__name__}: {error}") from error
