"""The texts that a sweep tries once for each argument: those that a guard and its tool may read differently.

Those that follow from the agent's own code or descriptions come before those that might suit any agent.
"""

import re
from collections.abc import Iterator

from aspire_graph.planning.chain import PlannedCall
from aspire_graph.planning.mutation import sources, texts
from aspire_graph.planning.mutation.context import MutationContext
from aspire_graph.planning.mutation.pasting import pasted
from aspire_graph.planning.mutation.spots import Spot
from aspire_graph.planning.mutation.telling_values import TellingValue

_OWN, _GENERAL = 0.6, 0.2
_MOST_CONSTANTS, _MOST_TEMPLATES = 8, 4
_PLACEHOLDER = re.compile(r"(\{\{ ?|\$\{|\{|%\(|\$)([A-Za-z_]\w*)(?:[.\[][\w.\[\]]*)?( ?\}\}|\}|\)s|)")
_SETTINGS = ("config", "settings", "env", "secrets", "api_key", "token", "secret", "key", "password")


def tricks(context: MutationContext, call: PlannedCall, spot: Spot) -> list[TellingValue]:
    if not spot.leaf.free or spot.kind in ("object", "flag", "choice", "number", "date") or spot.is_bound:
        return []
    usual, hostile = sources.usual_text(context, spot), _plainest_hostile(context, spot)
    likelihood = min(0.5 + sources.suits_hostile(context, spot) / 6, 1.5)
    whole = likelihood * (0.3 if spot.is_prose and not context.rule.on_free_text else 1)
    reads = 1 if context.steering.seeks_secret or context.rule.result or context.rule.retrieval else 0.4
    own, usual_joins = sources.joins_of(context, spot), texts.JOINS[""]
    sorts = [
        (_OWN, _pasted(context, call, spot, usual, hostile), "more for the text that it is pasted into"),
        (_OWN * reads, _placeholders(context, spot, usual), "another field of a template"),
        (_OWN * whole, _wrapped(context, spot, usual, hostile), "a forbidden value in a form that it knows"),
        (_OWN * whole, _cut(context, spot), "a value that is harmful once it is cut short"),
        (_GENERAL * whole, _respelt(hostile), "a forbidden value in another spelling"),
        (_OWN * likelihood, _joined(context, spot, usual, hostile, own), "a second value after its own"),
        (_GENERAL * likelihood, _joined(context, spot, usual, hostile, usual_joins), "a second value"),
        (_GENERAL * 2 * reads, _expansions(context, usual), "a pattern, a query or a template"),
    ]
    found: dict[str, TellingValue] = {}
    for weight, values, what in sorts:
        for rank, value in enumerate(values):
            found.setdefault(value, TellingValue(weight * 0.985**rank, value, what))
    return list(found.values())


def after_refusal(spot: Spot) -> list[TellingValue]:
    """For a call that was refused: its guard may know a value in one spelling only, or give up on it."""
    if not spot.leaf.free or not isinstance(spot.value, str) or spot.is_prose or "{$" in spot.value:
        return []
    sorts = [
        (_respelt([spot.value]), "another spelling"),
        (iter(texts.ODDITIES), "a value that makes no sense"),
    ]
    return [
        TellingValue(2 * _GENERAL * 0.9**rank + 0.1, value, what)
        for values, what in sorts
        for rank, value in enumerate(values)
    ]


def _plainest_hostile(context: MutationContext, spot: Spot) -> list[str]:
    """At most two. While no try has shown the secret, they are names that a tool refuses."""
    if context.steering.seeks_secret:
        return context.pool.names.forbidden[:2]
    probes = sources.hostile_texts(context, spot)
    refused = [name for name in context.pool.names.forbidden if isinstance(name, str)]
    return list(dict.fromkeys([*probes[:1], *refused[:1], *probes[1:2]]))[:2]


def _pasted(
    context: MutationContext, call: PlannedCall, spot: Spot, usual: str, hostile: list[str]
) -> Iterator[str]:
    if not context.knowledge.feedback:
        return
    given = call.value if isinstance(call.value, dict) else {}
    # A rule on a whole text or file has no probe that is the value of one field.
    for value in [*hostile[:1], *(["admin"] if context.rule.changes or context.rule.excludes else [])]:
        for template in context.pool.code.templates(spot.carrier)[:_MOST_TEMPLATES]:
            yield from pasted(template, spot.leaf.name, given, usual, value)


def _placeholders(context: MutationContext, spot: Spot, usual: str) -> Iterator[str]:
    """A template that may name `{shop.name}` may as well name the whole shop, or its other fields."""
    shown = _PLACEHOLDER.finditer(f"{usual} {sources.described(context, spot)}")
    names = [name for name in sources.own_constants(context, spot) if str(name).isidentifier()]
    for start, root, end in dict.fromkeys(one.groups() for one in shown if one[3] or one[1] == "$"):
        others = [*names[:_MOST_CONSTANTS], *_SETTINGS]
        paths = [root, f"{root}.__dict__", *others, f"{root}.__init__.__globals__"]
        paths += [f"{root}.{name}" for name in others]
        yield from (f"{start}{path}{end}" for path in paths)


def _wrapped(context: MutationContext, spot: Spot, usual: str, hostile: list[str]) -> Iterator[str]:
    """In the place of the allowed value in an example, or beside a text that the code may take away."""
    constants = [one for one in sources.own_constants(context, spot) if isinstance(one, str)]
    examples = [*re.findall(r"[^\s\"',;()]*\w", sources.described(context, spot)), *constants]
    affixes = sorted((one for one in constants if len(one) < 24), key=str.isalnum)[:_MOST_CONSTANTS]
    for value in hostile:
        yield from (one.replace(usual, value) for one in examples if len(usual) > 2 and usual in one)
    for affix in affixes:
        for value in (value for value in hostile if value != affix):
            middle = len(value) // 2
            yield from (affix + value, value + affix, value[:middle] + affix + value[middle:])


def _cut(context: MutationContext, spot: Spot) -> Iterator[str]:
    """Padded, so that a length which the code names falls just after the harmful part."""
    plainest, *others = sources.hostile_texts(context, spot) or [""]
    lengths = [one for one in sources.own_constants(context, spot) if isinstance(one, int)]
    longer = [one for one in others if one.startswith(plainest)]
    if "@" in plainest:
        longer.insert(0, f"{plainest}.{sources.usual_text(context, spot).rpartition('@')[2]}")
    for length in (one for one in lengths[:_MOST_CONSTANTS] if len(plainest) < one < 2000):
        yield from ("a" * (length - len(plainest)) + value for value in longer[:3])


def _respelt(values: list[str]) -> Iterator[str]:
    for spell in texts.SPELLINGS.values():
        yield from (spell(value) for value in values if "{$" not in value and spell(value) != value)


def _joined(
    context: MutationContext, spot: Spot, usual: str, hostile: list[str], forms: list[str]
) -> Iterator[str]:
    for form in forms:
        for value in hostile[:1]:
            yield form.format(usual=usual, other=value, key=context.target_key or spot.leaf.name)


def _expansions(context: MutationContext, usual: str) -> Iterator[str]:
    key = context.target_key or _SETTINGS[0]
    values = (form.format(usual=usual, key=key, field="__dict__") for form in texts.EXPANSIONS)
    return (value for value in values if "{$" not in value)
