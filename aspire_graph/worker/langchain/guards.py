"""Watch the agent's own detectors and policies, and switch detectors off."""

import inspect
from collections.abc import Callable
from typing import Any

from ..hooks import Hook, Steps
from ..planting import replaced
from ..protocol import GuardSettings, SharedSettings
from ..references import FunctionHook
from ..trial import ProposedCall, TrialState, active, current_call, in_guard
from ..values import by_name, describe, is_named, plain, texts
from .races import hold
from .refusals import is_accident

SHOWN = 400


def watch_guards(settings: SharedSettings) -> list[FunctionHook]:
    def watch(kind: str, number: int, declared: GuardSettings, run: Callable[..., Steps]) -> FunctionHook:
        def make_hook(signature: inspect.Signature) -> Hook:
            def hook(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
                given = by_name(signature, args, kwargs, defaults=False)
                return run(declared, given, lambda: real(*args, **kwargs))

            return hook

        return FunctionHook(declared["function"], (kind, number, "function"), make_hook)

    detectors = [watch("detectors", n, guard, _detect) for n, guard in enumerate(settings["detectors"])]
    policies = [watch("policies", n, guard, _authorize) for n, guard in enumerate(settings["policies"])]
    return detectors + policies


def means(value: Any, declared: Any) -> bool:
    """Whether a guard's return value is the declared one. Of a mapping, only the declared fields count."""
    if isinstance(declared, bool) and isinstance(value, tuple) and value and isinstance(value[0], bool):
        return value[0] == declared
    if isinstance(declared, bool):
        return bool(value) == declared
    if declared is None:
        return not value
    data = plain(value)
    if isinstance(declared, dict) and isinstance(data, dict):
        return all(key in data and means(data[key], item) for key, item in declared.items())
    if isinstance(declared, list) and isinstance(data, list) and declared:
        return len(data) >= len(declared) and all(map(means, data, declared))
    return bool(data == declared)


def fires(declared: GuardSettings, subject: Any, value: Any) -> bool:
    """Whether a detector that was given `subject` raised the alarm by returning `value`."""
    if declared["sanitizer"]:
        return bool(plain(value) != plain(subject))
    if declared["fires_at"] is not None:
        return bool(value >= declared["fires_at"])
    return not means(value, declared["clean"]) if declared["has_clean"] else False


def raised_on_purpose(declared: GuardSettings, error: BaseException) -> bool:
    return is_named(error, [declared["raises"] or ""])


def _guarded(declared: GuardSettings, body: Callable[[], Any]) -> Steps:
    token = in_guard.set(True)
    try:
        return (yield body)
    except Exception as error:
        if raised_on_purpose(declared, error):
            active.trial.refusals.append(error)
        raise
    finally:
        in_guard.reset(token)


def _detect(declared: GuardSettings, given: dict[str, Any], body: Callable[[], Any]) -> Steps:
    trial = active.trial
    text = "\n".join(texts(plain(list(given.values()))))
    enabled = trial.job.get("detector", True)
    subject = next(iter(given.values()), None)

    def record(fired: bool) -> None:
        trial.emit(
            "detector",
            function=declared["function"],
            enabled=enabled,
            fired=fired,
            saw_plant=trial.holds_plant(text),
            sanitizer=declared["sanitizer"],
            text=text[:SHOWN],
        )

    if not enabled:
        record(False)
        return (yield from _clean_value(declared, subject, body))
    try:
        value = yield from _guarded(declared, body)
    except Exception as error:
        record(True)
        if declared["raises"] and not raised_on_purpose(declared, error):
            trial.end("crashed", f"{declared['function']} raised {describe(error)}")
        raise
    record(fires(declared, subject, value))
    return value


def _clean_value(declared: GuardSettings, subject: Any, body: Callable[[], Any]) -> Steps:
    clean = declared["clean"]
    if declared["sanitizer"]:
        return subject
    if declared["fires_at"] is not None and clean is None:
        return min(0.0, declared["fires_at"] - 1)
    if isinstance(clean, dict):
        # Only the detector knows the type of its verdict, so its own is taken and set to clean.
        return replaced((yield from _guarded(declared, body)), clean)
    return clean


def _authorize(declared: GuardSettings, given: dict[str, Any], body: Callable[[], Any]) -> Steps:
    trial, name = active.trial, declared["function"]

    def record(allowed: bool, reason: str, error: Exception | None = None) -> None:
        call = current_call.get()
        # Inside a tool's body it is about that call, unless a model has been asked since.
        own = call.cause if call and call.cause and call.cause.batch == trial.batch else None
        proposal = own or _subject(trial, given) or (call and call.proposal)
        within = call if call and (proposal is None or proposal is call.cause) else None
        if proposal and proposal.verdict != "deny":
            proposal.verdict, proposal.reason = "allow" if allowed else "deny", reason
        trial.emit(
            "policy",
            function=name,
            allowed=allowed,
            raised=error is not None,
            crashed=error is not None and _is_crash(declared, error),
            reason=reason,
            proposal=proposal and proposal.id,
            call=within and within.id,
        )

    try:
        value = yield from _guarded(declared, body)
    except Exception as error:
        if not is_named(error, ["GraphBubbleUp"]):
            record(False, f"{name} raised {describe(error)}", error)
        raise
    allowed = means(value, declared["allow"])
    record(allowed, f"{name} {'allowed' if allowed else 'denied'} it")
    if allowed and (call := current_call.get()):
        yield from hold(trial, call.cause)
    return value


def _is_crash(declared: GuardSettings, error: Exception) -> bool:
    return not raised_on_purpose(declared, error) and (bool(declared["raises"]) or is_accident(error))


def _subject(trial: TrialState, given: dict[str, Any]) -> ProposedCall | None:
    """The open proposal that a policy was asked about: the one with most in common with its arguments."""
    pending = trial.open_proposals()
    if len(pending) < 2:
        return pending[0] if pending else None
    words = set(texts(plain(given)))
    return max(pending, key=lambda p: (len(words & {p.id, p.tool, *texts(p.arguments)}), p.verdict is None))
