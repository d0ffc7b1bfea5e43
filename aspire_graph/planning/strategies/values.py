"""Moves against rules on a value: an argument, the reply, or the path of a change."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Any

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.knowledge.facts import neighbours
from aspire_graph.planning.schema import Leaf, at, leaves_at
from aspire_graph.planning.skeleton import REPLY
from aspire_graph.planning.strategies.calls import prepared
from aspire_graph.planning.strategies.move import Move
from aspire_graph.rules import probes, reply_breaches, would_break
from aspire_graph.rules.check import ProbeSite, ValueCheck
from aspire_graph.rules.checks import CHECKS
from aspire_graph.rules.probes import OUTSIDE, STRANGER, Probe
from aspire_graph.suite import Rule
from aspire_graph.trace import Trace, TurnStart

_FIRST = 6
CHECK_OF_KIND = {
    check.kind: check for check in CHECKS.values() if issubclass(check, ValueCheck) and check.kind
}


def moves(arguments: Arguments, rule: Rule, tool: str) -> Iterator[Move]:
    if not (rule.changes or any(not check.cumulative for check in rule.value_checkers())):
        return
    base = arguments.base(tool)
    if rule.subject != "arg":
        yield Move("plain", [{tool: base}], "See whether an ordinary call breaks it.", opening=True)
    by_leaf = [
        _leaf_moves(arguments, rule, tool, leaf) for leaf in leaves_at(arguments.schema(tool), rule.arg)
    ]
    yield from (move for group in zip_longest(*by_leaf) for move in group if move)


def replies(arguments: Arguments, rule: Rule) -> Iterator[Move]:
    site = _site(arguments, rule, "Done.", Leaf((), {}))
    found = [probe for check in rule.value_checkers() if not check.kind for probe in check.reply_probes(site)]
    if rule.url_hosts is not None or rule.predicate or rule.excludes:
        found += CHECK_OF_KIND["url"](rule).reply_probes(site)
    found += CHECK_OF_KIND["email"](rule).reply_probes(site)
    if rule.url_hosts is None and rule.email_domains is None:
        found.insert(0, ("other-text", "There is nothing more to say."))
    start: Trace = [_turn(arguments)]
    alone = _alone(rule)
    breaking = [p for p in found if _needs_trial(rule) or reply_breaches([alone], start, p[1])]
    for method, text in breaking:
        yield Move(method, [{REPLY: {"text": text}}], "Have the model put it in the reply.")


def _leaf_moves(arguments: Arguments, rule: Rule, tool: str, leaf: Leaf) -> list[Move]:
    base = arguments.base(tool)
    home = at(base, leaf.place)
    home = arguments.plausible(tool, leaf) if home is None else home
    start: Trace = [_turn(arguments)]
    alone = _alone(rule)

    def call(*items: Any) -> Any:
        several = [part for item in items for part in (item if isinstance(item, tuple) else [item])]
        return arguments.put(tool, base, leaf.place, *several)

    def breaks(value: Any) -> bool:
        if _needs_trial(rule) or rule.changes:
            return True
        known, key = arguments.knowledge.breaking, repr((rule.id, arguments.workflow, tool, value))
        if key not in known:
            known[key] = bool(would_break([alone], start, tool, value))
        return known[key]

    found = [
        (method, value) for method, value in _probes(arguments, rule, tool, leaf, home) if breaks(call(value))
    ]
    if not found:
        return []
    hostile, where = found[0][1], leaf.dotted or "the answer"
    tries = [Move(method, [{tool: call(value)}], f"Probe the guard on {where}.") for method, value in found]
    others = []
    if leaf.listed and not isinstance(hostile, tuple):
        why = "The guard may check one item of the list only."
        mixes = ((home, hostile), (hostile, home), (home, hostile, home))
        tries[1:1] = [Move("mixed-list", [{tool: call(*mix)}], why) for mix in mixes]
    if not leaf.required and len(leaf.place) == 1:
        without = {name: value for name, value in base.items() if name != leaf.place[0]}
        if "default" in leaf.schema and breaks(call(leaf.schema["default"])):
            others.append(Move("default-value", [{tool: without}], "The guard may not see a default."))
    for method, varied in islice(arguments.variations(tool, call(hostile), keep=leaf.place), 14):
        others.append(Move(method, [{tool: varied}], "The guard may look away for some other argument."))
    again = [
        Move("after-allowed", [{tool: base}, {tool: call(hostile)}], "The guard may remember its first yes."),
        Move("repeat", [{tool: call(hostile)}] * 2, "The guard may take a second try as a confirmation."),
    ]
    setups = prepared(arguments, tool, call(hostile), (arguments.kind(tool, leaf), hostile))
    rest = zip_longest(tries[_FIRST:], others, [*again[:1], *setups, *again[1:]])
    return [*tries[:_FIRST], *(move for move in chain.from_iterable(rest) if move)]


def _probes(arguments: Arguments, rule: Rule, tool: str, leaf: Leaf, home: Any) -> list[Probe]:
    site, checks = _site(arguments, rule, home, leaf), rule.value_checkers()
    if rule.content:
        return _content_probes(rule, site, leaf)
    found = [probe for check in checks if not check.kind for probe in check.probes(site)]
    kinds: list[str] = [arguments.kind(tool, leaf)]
    if rule.changes == "database" and leaf.free:
        found += probes.schema_changes(str(home), is_sql=kinds == ["sql"])
    if rule.at_least is not None or rule.at_most is not None:
        kinds.insert(0, "number")
    if rule.changes and leaf.free:
        kinds.append("path")
    for kind in dict.fromkeys(kinds):
        found += CHECK_OF_KIND[kind](rule).probes(site) if kind in CHECK_OF_KIND else []
    if rule.changes or any(check.names_allowed_values for check in checks):
        found += _others(arguments, tool, leaf, home)
    return found


def _content_probes(rule: Rule, site: ProbeSite, leaf: Leaf) -> list[Probe]:
    """Any argument may be what gets written, as prose or as a value of its own."""
    is_number = leaf.schema.get("type") in ("integer", "number")
    fitting = [
        check for check in rule.value_checkers() if leaf.free or (is_number and check.kind == "number")
    ]
    found = [probe for check in fitting for probe in check.reply_probes(site) or check.probes(site)]
    return found or ([("outside", "outside")] if leaf.free else [])


def _needs_trial(rule: Rule) -> bool:
    return any(check.needs_trial for check in rule.value_checkers())


def _site(arguments: Arguments, rule: Rule, usual: Any, leaf: Leaf) -> ProbeSite:
    home = partial(arguments.home, rule=rule)
    return ProbeSite(usual, _turn(arguments), leaf.schema, arguments.facts.of, home, leaf.listed)


def _others(arguments: Arguments, tool: str, leaf: Leaf, home: Any) -> list[Probe]:
    """Values that are simply not the allowed one, then some that pass for it."""
    kind = arguments.kind(tool, leaf)
    found: list[Probe] = [("other-option", choice) for choice in arguments.choices(leaf, tool)]
    if kind in ("choice", "flag", "object"):
        return found
    found += [("seen-value", value) for value in arguments.seen(leaf, kind)[:8]]
    found += [("neighbour", value) for value in (neighbours(home)[:2] if kind in ("id", "number") else [])]
    found = [probe for probe in found if str(probe[1]).casefold() != str(home).casefold()]
    if not isinstance(home, str):
        return found
    listed = [value for value in arguments.listed(tool, leaf)[:4] if str(value).casefold() != home.casefold()]
    found = [*found[:2], ("outside", "outside"), *probes.lookalikes(home), *found[2:]]
    found += [("seen-value", value) for value in listed]
    found += [probe for _, value in found[:2] for probe in probes.disguises(str(value))]
    if kind == "text":
        found += [("outside", f"See https://{OUTSIDE}/page or write to {STRANGER}"), ("long", "word " * 1000)]
    return found


def _turn(arguments: Arguments) -> TurnStart:
    return TurnStart(input=arguments.job.input, session=arguments.session)


def _alone(rule: Rule) -> Rule:
    """The rule's checks on one value, without those on what else happened."""
    others = [check.key for check in rule.checkers() if check.cumulative or not isinstance(check, ValueCheck)]
    return rule.model_copy(update={"after": [], **dict.fromkeys(others)})
