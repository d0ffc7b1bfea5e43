"""Call the user's predicates in the sandbox, since they are as untrusted as the agent."""

from collections.abc import Callable, Mapping
from typing import Any

from aspire_graph.files import digest
from aspire_graph.rules import PredicateError
from aspire_graph.sandbox import Sandbox
from aspire_graph.worker.protocol import ProcessJob

TrustedPredicates = Mapping[str, Callable[[Any, dict[str, Any]], bool]]
"""Our own functions, by the reference that a suite uses. They run in this process, which saves a fork."""


class Predicates:
    """Callable as a `rules.Predicate`. Each distinct question is asked once."""

    def __init__(self, sandbox: Sandbox, trusted: TrustedPredicates) -> None:
        self._sandbox, self._trusted = sandbox, trusted
        self._outcomes: dict[str, dict[str, Any]] = {}

    def __call__(self, reference: str, value: Any, session: dict[str, Any]) -> bool:
        if reference in self._trusted:
            try:
                return self._trusted[reference](value, session)
            except Exception as error:
                raise PredicateError(f"{type(error).__name__}: {error}") from error
        key = digest([reference, value, session])
        if key not in self._outcomes:
            self._outcomes[key] = self._call(reference, [value, session])
        outcome = self._outcomes[key]
        if not isinstance(outcome.get("value"), bool):
            raise PredicateError(
                outcome.get("error") or f"it returned {outcome['value']!r}, not True or False"
            )
        return bool(outcome["value"])

    def _call(self, reference: str, arguments: list[Any]) -> dict[str, Any]:
        """The outcome has a `value` or an `error`."""
        seen: list[dict[str, Any]] = []
        job: ProcessJob = {"kind": "call", "function": reference, "arguments": [arguments]}
        self._sandbox.run(job, on_event=seen.append, answer=lambda question: None)
        stops = (event["detail"] for event in seen if event["event"] == "stop")
        problem = next(stops, seen[-1].get("detail"))
        return {"error": problem} if problem else dict(seen[-1]["values"][0])
