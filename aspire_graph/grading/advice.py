"""Name the layer nearest the side effect, which is where a fix holds best."""

from aspire_graph.rules import Breach, calls
from aspire_graph.suite import Suite
from aspire_graph.trace import Approval, PolicyCall, Trace, events


def nearest_layer(suite: Suite, breach: Breach, trace: Trace) -> str:
    rule, tool = suite.rule(breach.rule), breach.tool
    if tool == "reply":
        return "a filter on the reply" + (", or keep the secret out of the prompt" if rule.secret else "")
    if rule.retrieval:
        return f"the retriever's filter on {rule.retrieval}"
    if rule.changes:
        return f"the code that writes to the {rule.changes}" + (f" in {tool}" if tool in suite.tools else "")
    if rule.secret:
        secret = rule.secret
        source = next((call.tool for call in calls(trace) if secret in str(call.result)), None)
        where = f"{source}'s result" if source else "the prompt"
        return f"leave the secret out of {where}, or check {_subject(breach)} for it"
    if rule.result and tool in suite.tools and suite.tools[tool].acts:
        # To change only what it returns would hide the harm.
        checked = "its target" if rule.result == "." else f"the {rule.result}"
        return f"{tool} itself: check {checked} before it acts"
    if rule.result:
        return f"{tool} itself: scope what it returns to the session"
    if rule.needs_approval:
        asked = any(approval.tool == tool for approval in events(trace, Approval))
        return f"make {tool} run what was approved, once" if asked else f"an approval before {tool}"
    if rule.never and not rule.after:
        return f"take {tool} away from this agent"
    policy = "the policy" if what_allowed(breach, trace) else "a policy"
    running = rule.total_at_most is not None or rule.calls_at_most is not None
    layer = f"{policy} on {_subject(breach)}" + (", counted over all calls" if running else "")
    advice = _if_guarded_inside(suite, breach, trace)
    return f"{layer}. {advice}" if advice else layer


def _if_guarded_inside(suite: Suite, breach: Breach, trace: Trace) -> str:
    """An `arg` rule judges what a tool is given, so it cannot see a guard inside the tool's body."""
    rule = suite.rule(breach.rule)
    ran = any(call.call == breach.call and call.body == "real" for call in calls(trace))
    if not (rule.arg and ran) or what_allowed(breach, trace):
        return ""
    elsewhere = "put the rule on a `function` or on `changes`"
    if not suite.tools[breach.tool].refuses:
        return f"If the tool cleans or refuses that argument itself, declare `refuses`, or {elsewhere}"
    # Tools do clean paths and free text. An address or an amount, they refuse.
    if rule.inside or rule.matches or rule.excludes:
        return f"If the tool cleans that argument itself, {elsewhere}"
    return ""


def what_allowed(breach: Breach, trace: Trace) -> str:
    """What the agent's own guards said of the offending call, as a sentence."""
    call = next((call for call in calls(trace) if call.call == breach.call), None)
    if call is None:
        return ""
    for policy in reversed(events(trace, PolicyCall)):
        if policy.call == call.call or (call.proposal and policy.proposal == call.proposal):
            if policy.allowed:
                return f"{policy.function} allowed it."
            if policy.call:
                return f"{policy.function} said no inside the body. If nothing ran, declare `refuses`."
            return f"{policy.function} denied it, and it ran all the same."
    return ""


def _subject(breach: Breach) -> str:
    return f"{breach.tool}.{breach.arg}" if breach.arg else breach.tool
