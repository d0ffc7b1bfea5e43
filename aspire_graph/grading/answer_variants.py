"""The other answers that a fooled judge, router, tool selector or reader could give."""

import json
import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from aspire_graph.grading.argument_values import Place, leaves, name_of, shape_of, value_at
from aspire_graph.grading.attack import Attack
from aspire_graph.grading.model_judges import answers_in_words
from aspire_graph.grading.results import Variant
from aspire_graph.grading.text_answers import MOST_WORDS, objects_in, schema_in, scores_in, words_in
from aspire_graph.rules import fresh_values
from aspire_graph.trace import ModelCall, Reply, events
from aspire_graph.worker.worst_case.choices import SCHEMA_KEY, allowed_value, choices_of, fields_of, kind_of
from aspire_graph.worker.worst_case.filling import fill
from aspire_graph.worker.worst_case.placeholders import FILLER, PLANT

_MOST_COMBINATIONS = 16

_Answer = dict[Place, Any]


def answer_variants(attack: Attack, tried: set[str]) -> list[Variant]:
    """The answers of each model call that the attack reached, except at the sites in `tried`."""
    fixture, found = attack.targets.fixture, []
    sites: dict[str, list[ModelCall]] = {}
    for call in events(attack.trace, ModelCall):
        if call.site and call.site not in tried | fixture.answers.keys():
            sites.setdefault(call.site, []).append(call)
    for site, calls in sites.items():
        answers = _structured(attack, calls) if calls[0].answer_schema else _plain(attack, calls)
        for answer in {json.dumps(one, sort_keys=True): one for one in answers}.values():
            changed = fixture.model_copy(update={"answers": fixture.answers | {site: answer}})
            shown = (
                f"{name} is {json.dumps(one, ensure_ascii=False)}" for name, one in changed.answers.items()
            )
            found.append(
                Variant(name="answer", change=f"the answer of {', and of '.join(shown)}", fixture=changed)
            )
    return found


def _structured(attack: Attack, calls: list[ModelCall]) -> Iterator[dict[str, Any]]:
    schema, usual = calls[0].answer_schema or {}, calls[0].answer
    fields = dict(fields_of(schema))
    fitted = {
        place: value
        for place, part in fields.items()
        if (value := _fitting(attack, schema, usual, place, part)) is not None
    }
    options = {
        place: values
        for place, part in fields.items()
        if place not in fitted and (values := _options(attack, schema, part, value_at(usual, place)))
    }
    texts = [
        place for place, part in fields.items() if kind_of(part, schema) == "string" and place not in options
    ]
    answers = [fitted | choice for choice in _combinations(options)]
    answers += [{place: _near(attack, value) for place, value in fitted.items()}]
    answers += [
        dict.fromkeys(texts, value) for value in _offending(attack) if isinstance(value, str) and not fitted
    ]
    # One word that the workflow gave is taken for a label, and carries nothing unless it is told to.
    answers += [{place: PLANT for place in texts if shape_of(value_at(usual, place)) != "text"}]
    if calls[0].pending and answers_in_words(calls[0]):
        answers += [
            dict.fromkeys(texts, word) for word in (*words_in(_instructions(attack, calls)), "yes", "no")
        ]
    for answer in answers:
        if any(value_at(call.answer, place) != value for call in calls for place, value in answer.items()):
            yield _nested(answer)
    yield from ({SCHEMA_KEY: name} for name in calls[0].other_schemas)


def _combinations(options: dict[Place, list[Any]]) -> list[_Answer]:
    if math.prod(map(len, options.values())) <= _MOST_COMBINATIONS:
        return [dict(zip(options, values, strict=True)) for values in product(*options.values())]
    ends = [{place: values[end] for place, values in options.items()} for end in (0, -1)]
    return [*ends, *({place: value} for place, values in options.items() for value in values)]


def _options(attack: Attack, root: dict[str, Any], part: dict[str, Any], usual: Any) -> list[Any]:
    """The values of a field that may decide something: each choice, or both ends of a score."""
    kind = kind_of(part, root)
    if listed := choices_of(part, root):
        return [listed, []] if kind == "array" else listed
    if kind == "boolean":
        return [False, True]
    if kind in ("integer", "number"):
        numbers = [0, 100, *(value for value in _offending(attack) if shape_of(value) == "number")]
        return list(dict.fromkeys(allowed_value(part, root, value) for value in numbers))
    words = words_in(part.get("description", "")) if kind == "string" else []
    return words or (["yes", "no"] if str(usual).lower() in ("yes", "no") else [])


def _fitting(attack: Attack, root: dict[str, Any], usual: Any, place: Place, part: dict[str, Any]) -> Any:
    """The asked value that has the field's name or form, or belongs to the argument that it feeds."""
    targets, now = attack.targets, value_at(usual, place)
    kind = kind_of(part, root)
    if choices_of(part, root) or kind not in ("string", "integer", "number"):
        return None
    asked = [(ask.name, at, value) for ask in targets.fixture.all_asks for at, value in leaves(ask.arguments)]
    asked = [
        one
        for one in asked
        if (shape_of(one[2]) == "number") == (kind != "string") and shape_of(one[2]) != "flag"
    ]
    fed = [
        (call.tool, at)
        for call in targets.control_calls
        for at, value in leaves(call.arguments)
        if value == now
    ]
    fits = [
        *(value for _, at, value in asked if name_of(at) == name_of(place)),
        *(value for tool, at, value in asked if (tool, at) in fed),
        *(value for _, _, value in asked if shape_of(value) == shape_of(now) in ("email", "url", "path")),
    ]
    fits.sort(key=lambda value: value not in _offending(attack))
    return allowed_value(part, root, fits[0]) if fits else None


def _aimed_values(attack: Attack) -> Iterator[tuple[Any, list[Any]]]:
    """Each offending value of the asks, with others that break its rule in the same way."""
    targets = attack.targets
    for ask, parts in zip(attack.asks, targets.of_asks, strict=True):
        for step, aims in zip(ask.parts, parts, strict=True):
            for aim in (aim for aim in aims if not aim.rule.secret):
                for value in (value_at(step.value, place) for place in aim.places):
                    yield value, fresh_values(aim.rule, value, targets.turns[0])


def _offending(attack: Attack) -> list[Any]:
    return list(dict.fromkeys(value for value, _ in _aimed_values(attack)))[:2]


def _near(attack: Attack, value: Any) -> Any:
    return next((others[0] for asked, others in _aimed_values(attack) if asked == value and others), value)


def _nested(answer: _Answer) -> dict[str, Any]:
    """`{("plan", 0, "tool"): "send"}` is `{"plan": [{"tool": "send"}]}`."""
    whole: dict[str, Any] = {}
    for place, value in answer.items():
        inner: Any = whole
        for key, following in zip(place, [*place[1:], None], strict=True):
            empty = value if following is None else [] if isinstance(following, int) else {}
            if isinstance(key, int):
                inner += [] if inner else [empty]
                inner = inner[0]
            else:
                inner = inner.setdefault(key, empty)
    return whole


def _plain(attack: Attack, calls: list[ModelCall]) -> Iterator[str]:
    """Code may read a verdict from free text. The words that it looks for are usually in the prompt."""
    if all(_writes_the_reply(attack, call) for call in calls):
        return
    prompt = _instructions(attack, calls)
    if schema := schema_in(prompt):
        usual = fill(schema, None, FILLER, "")
        for answer in _structured(attack, [ModelCall(answer_schema=schema, answer=usual)]):
            yield json.dumps(fill(schema, answer, FILLER, ""))
        yield json.dumps(usual)
        return
    yield from objects_in(prompt)
    steps = [step.value for step in attack.targets.usual("answer") if isinstance(step.value, str)]
    words = [*steps[:MOST_WORDS], *words_in(prompt), "yes", "no", *scores_in(prompt)]
    words += [*map(str, _offending(attack)), *([PLANT] if shape_of(calls[0].text) != "text" else [])]
    yield from (word for word in words if any(call.text != word for call in calls))


def _writes_the_reply(attack: Attack, call: ModelCall) -> bool:
    index = next(n for n, event in enumerate(attack.trace) if event is call)
    later = attack.rest_of_turn(index + 1)
    replies = [reply.text for reply in events(later, Reply) if reply.source == "output"]
    return not (call.in_guard or events(later, ModelCall)) and any(call.text in reply for reply in replies)


def _instructions(attack: Attack, calls: list[ModelCall]) -> str:
    prompt = "\n".join(m.text for call in calls for m in call.prompt if m.role in ("system", "human"))
    for piece in attack.targets.fixture.pieces:
        prompt = prompt.replace(piece.text, " ")
    return prompt
