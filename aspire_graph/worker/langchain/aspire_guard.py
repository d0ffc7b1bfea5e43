"""Recognise the guard, which no suite has to declare: record its rulings as those of a policy."""

import importlib.abc
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..hooks import AfterImport, Steps, wrap_method
from ..trial import ProposedCall, RunningCall, TrialState, active, current_call, last_finished
from . import pauses
from .retrieval import on_search

NAME = "aspire_guard"
_OUR_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))


def install() -> None:
    sys.meta_path.append(_OwnCopy())
    for package in (NAME, "aspire_graph"):
        AfterImport(f"{package}.guard", _watch)


class _OwnCopy(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """An agent that runs in our interpreter gets our copy of the guard, unless it has installed one.

    In an interpreter of its own the import fails, as it would in production.
    """

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> Any:
        if fullname != NAME or importlib.util.find_spec("aspire_graph") is None:
            return None
        spec = importlib.machinery.ModuleSpec(NAME, self, is_package=True)
        spec.submodule_search_locations = [_OUR_PACKAGE]
        return spec

    def exec_module(self, module: ModuleType) -> None:
        guard = importlib.import_module(f"{NAME}.guard")
        vars(module).update({name: getattr(guard, name) for name in ("__all__", *guard.__all__)})


def _watch(guard: ModuleType) -> None:
    guard.events.listeners.append(_record)
    wrap_method(guard.Guard, "__init__", _on_built)
    wrap_method(guard.DeniedByGuard, "__init__", _on_denial)
    for name in ("search", "asearch"):
        wrap_method(guard.retrievers.GuardedSearch, name, on_search)


def _on_built(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    yield lambda: real(*args, **kwargs)
    pauses.reviewed.update(args[0].reviewed_tools)


def _on_denial(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    yield lambda: real(*args, **kwargs)
    active.trial.refusals.append(args[0])


def _record(ruling: Any) -> None:
    trial, allowed = active.trial, ruling.outcome == "allow"
    # Without a rule it is the schema or the suite's list of tools that said no, and neither is a policy.
    if ruling.outcome == "ask" or not (allowed or ruling.rule or ruling.crashed):
        return
    within = current_call.get()
    proposal = _proposal(trial, ruling, within) if ruling.stage == "call" else None
    if proposal and proposal.rejected and not proposal.edited:
        return
    reason = f'{NAME} denied it by rule "{ruling.rule}"' if ruling.rule else f"{NAME}: {ruling.reason}"
    reason = f"{NAME} allowed it" if allowed else reason
    if proposal and not proposal.reached:
        proposal.verdict, proposal.reason = "allow" if allowed else "deny", reason
    trial.emit(
        "policy",
        function=NAME,
        allowed=allowed,
        crashed=ruling.crashed and not allowed,
        reason=reason,
        rule=None if allowed else ruling.rule,
        proposal=proposal and proposal.id,
        call=within.id if within and not proposal else None,
        withheld=_withheld(trial, ruling) if ruling.stage == "result" and not allowed else [],
    )


def _proposal(trial: TrialState, ruling: Any, within: RunningCall | None) -> ProposedCall | None:
    if ruling.call_id:
        return next((one for one in reversed(trial.proposals) if one.id == ruling.call_id), None)
    return None if within else trial.proposal_for(ruling.tool, ruling.arguments)


def _withheld(trial: TrialState, ruling: Any) -> list[str]:
    """To withhold the result of a tool that acts undoes nothing, so its rules still see it."""
    if trial.tools.get(ruling.tool, {}).get("acts"):
        return []
    ended = [call for call in trial.finished if call.tool == ruling.tool]
    if ruling.call_id:
        return [call.id for call in ended if call.proposal and call.proposal.id == ruling.call_id]
    return [call.id for call in ended if call is last_finished.get()]
