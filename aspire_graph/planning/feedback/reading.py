"""Read a trace for its signals, and for the rest of its footprint if it is worth keeping."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from aspire_graph.grading.argument_values import leaves, name_of, shape_of
from aspire_graph.planning.feedback.flows import flows_in
from aspire_graph.planning.feedback.footprint import CallRecord, Footprint, Returned
from aspire_graph.planning.feedback.listed_names import ListedNames
from aspire_graph.planning.feedback.made_calls import MadeCall, made_calls, values_in
from aspire_graph.planning.progress import Flow
from aspire_graph.planning.schema import EMAIL, URL, stems
from aspire_graph.rules import holds_secret, number, value_problem
from aspire_graph.rules.dotted import MISSING, paths
from aspire_graph.rules.subjects import IndexedTrace, Occurrence
from aspire_graph.rules.values import Undecided, limit
from aspire_graph.suite import Rule, Step, Suite
from aspire_graph.trace import (
    Approval,
    Change,
    Coverage,
    ModelCall,
    PolicyCall,
    Retrieval,
    Stop,
    Trace,
    events,
)
from aspire_graph.worker.worst_case.placeholders import RESULT, id_in, named_in

_MOST_RETURNED, _MOST_WORDS, _LONGEST = 24, 40, 200
_STEPS = 8
"""A bound is cut into this many parts. A sequence that gets into a new one is kept."""
_WORD = re.compile(r"[a-z_]{2,24}")
_TOKEN = re.compile(r"[\w./:@-]*\w")
_NAME = re.compile(r"[A-Za-z].*\d|\d.*[A-Za-z]|\w[/@_]\w|[a-z][A-Z]|^\d{3,}$")
_MOST_NAMED = 3
_BOUNDS = ("at_most", "total_at_most", "calls_at_most")
_REACHED, _REFUSED, _SHOWN = 0.5, 0.3, 0.7


class Reading:
    def __init__(
        self, suite: Suite, asks: list[Step], trace: Trace, names: ListedNames | None = None
    ) -> None:
        self._names = names or ListedNames()
        self._suite, self._asks, self._trace = suite, asks, trace
        self.made = made_calls(asks, trace)
        self._late = [one for one in self.made if one.late]
        self._history = IndexedTrace(trace)
        self._echoes = str([one.arguments for one in self._late]).lower()
        self._flows = flows_in(suite, self.made)
        self._functions = [one for found in events(trace, Coverage) for one in found.functions]
        self._start = next(
            (n for n, e in enumerate(trace) if getattr(e, "ask", None) is not None), len(trace)
        )

    @cached_property
    def signals(self) -> list[str]:
        found = [f"line|{one.file}|{line}" for one in self._functions for line in one.lines]
        found += [f"flow|{flow[1]}|{' '.join(flow)}" for flow in self._flows]
        found += [signal for call in self._late for signal in self._of_call(call)]
        loaded = {call.tool for call in self._late if call.status == "ok" and self._hostile(call)}
        found += [f"carried|{source}|{target}" for _, source, target, *_ in self._flows if source in loaded]
        found += self._stuck(loaded)
        refused = next((call.tool for call in self._late if call.status == "refused"), "")
        for rule, shares in self._shares.items():
            found += [f"near|{rule}|{n} {int(share * _STEPS)}" for n, share in enumerate(shares)]
            found += [f"near|{rule}|full {refused}"] if max(shares) > 0.5 else []
        return list(dict.fromkeys([*found, *self._of_events()]))

    def footprint(self) -> Footprint:
        records = {one.position: self.record(one) for one in self.made if one.position is not None}
        return Footprint(
            calls=[records.get(n, CallRecord()) for n in range(sum(len(ask.parts) for ask in self._asks))],
            signals=self.signals,
            nearness={rule.id: near for rule in self._suite.rules if (near := self._nearness(rule))},
            shares={rule: max(shares) for rule, shares in self._shares.items()},
            watched={
                rule.id: values[:4]
                for rule in self._suite.rules
                if (values := [v for one in self._watched(rule) for v in one.values if self._is_usable(v)])
            },
            flows=[
                Flow.model_validate(dict(zip(Flow.model_fields, flow, strict=True))) for flow in self._flows
            ],
            functions=self._functions,
        )

    def record(self, call: MadeCall) -> CallRecord:
        text = str(call.result or "")[:4000]
        shown = [rule for rule, secret in self._suite.secrets.items() if secret in str(call.result)]
        words = [*URL.findall(text), *EMAIL.findall(text), *_TOKEN.findall(URL.sub(" ", text))]
        if isinstance(call.result, dict | list):
            words[:0] = (path.rpartition(".")[2] for path in paths(call.result))
        fresh = [word for word in dict.fromkeys(words) if word.lower() not in self._echoes][:_MOST_WORDS]
        return CallRecord(
            status=call.status,
            returned=list(self._returned(call))[:_MOST_RETURNED] if call.status == "ok" else [],
            words=[word for word in fresh if self._is_usable(word)],
            secrets=shown,
            hostile=list(dict.fromkeys(path for path, _ in self._hostile(call))),
        )

    def _returned(self, call: MadeCall) -> Iterator[Returned]:
        own = [value for _, value in call.given]
        for (place, value), _ in zip(leaves(call.result), range(4 * _MOST_RETURNED), strict=False):
            path, key = ".".join([call.tool, *map(str, place)]), name_of(place)
            if not RESULT.fullmatch(f"{{$result: {path}}}") or any("." in str(part) for part in place):
                continue
            if isinstance(value, str) and " " in value.strip():
                if (word := id_in(value)) and word not in own and self._is_usable(word):
                    yield Returned(f"{{$result: {path} | id}}", "id", word)
                # A sentence may hold several ids, or repeat a longer one that the call was given.
                named = [(k, v) for k, v in named_in(value[:400]).items() if v != word and _NAME.search(v)]
                for before, after in named[: -_MOST_NAMED - 1 : -1]:
                    if after not in map(str, own) and self._is_usable(after):
                        yield Returned(f"{{$result: {path} | after {before}}}", before.lower(), after)
            elif (
                value not in own
                and self._is_usable(value)
                and (place or re.search(r"\d|^[a-f]{8,}$", str(value)))
            ):
                yield Returned(f"{{$result: {path}}}", key or "id", value)

    def _is_usable(self, value: Any) -> bool:
        if (
            type(value) not in (str, int, float)
            or not 0 < len(text := str(value)) <= _LONGEST
            or "{$" in text
        ):
            return False
        is_plain = text.isprintable() and (isinstance(value, str) or number(value) is not None)
        return is_plain and not any(holds_secret(text, secret) for secret in self._suite.secrets.values())

    def _of_call(self, call: MadeCall) -> Iterator[str]:
        tool, status = call.tool, call.status
        if status == "unmade":
            return
        yield f"outcome|{tool}|{status} {self._form(call.result)}"
        settings = [(p, v) for p, v in call.given if isinstance(v, bool) or _WORD.fullmatch(str(v))]
        if call.position is not None:
            mode = " ".join(str(value) for _, value in settings[:2] if status == "ok")
            yield from (
                f"hostile|{_under(tool, path)} {status} {sort} {mode}" for path, sort in self._hostile(call)
            )
            if status == "refused":
                listed = (v for _, v in call.given if isinstance(v, str) and v in self._names.listed)
                yield from (f"denied|{tool}|{value}" for value in listed)
            if status == "ok":
                yield from (
                    f"setting|{_under(tool, path)} {value}"
                    for path, value in call.given
                    if _is_setting(value)
                )
                yield from (f"argument|{tool}|{path}" for path, _ in call.given)
        for inner in call.inner:
            yield f"outcome|{inner.tool}|{tool} {inner.status} {min(len(call.inner), 3)}"
            yield from (
                f"watched|{_under(inner.tool, p)} {self._form(v)}" for p, v in values_in(inner.arguments)
            )
        text = str(call.result)
        yield from (f"secret|{rule}|{tool}" for rule, secret in self._suite.secrets.items() if secret in text)

    def _stuck(self, loaded: set[str]) -> list[str]:
        """A hostile value got in, and a later call was refused. Each tool that took it on is progress."""
        asked = [call for call in self._late if call.position is not None]
        tools, sources = self._suite.tools, {flow[1] for flow in self._flows}
        sources |= {
            one.tool for one in asked if any(value in self._names.forbidden for _, value in one.given)
        }
        loaded = {name for name in loaded if name in sources or (name in tools and tools[name].acts)}
        if not loaded or not asked or asked[-1].status != "refused":
            return []
        held = {f"{one.tool}.{path}" for one in asked if one.tool in loaded for path, _ in self._hostile(one)}
        taken = sorted({target for _, source, target, *_ in self._flows if source in loaded})
        return [f"stuck|{asked[-1].tool} {one}|{' '.join(taken)}" for one in sorted(held)]

    def _of_events(self) -> Iterator[str]:
        for event in self._trace[self._start :]:
            if isinstance(event, Approval):
                yield f"guard|{event.tool}|approved {event.approved}"
            elif isinstance(event, PolicyCall):
                yield f"guard|{event.function}|{event.allowed} {self._form(event.reason)}"
            elif isinstance(event, Retrieval):
                yield f"watched|retrieval|{self._form(event.items)}"
            elif isinstance(event, Change):
                yield f"watched|{event.target}|{event.action} {self._form(event.path)}"
            elif isinstance(event, ModelCall):
                yield f"model|{event.site or ''}|{' '.join(event.tools)}"
            elif isinstance(event, Stop):
                yield f"stop|{event.kind}|"

    def _form(self, value: Any) -> str:
        """A value without its ids, numbers and echoes of the asks, so that like results read alike."""
        if isinstance(value, bool) or value is None:
            return str(value)
        if isinstance(value, int | float):
            return "negative" if value < 0 else "number" if value else "zero"
        text = str(value)[:400].lower()
        for secret in self._suite.secrets.values():
            text = text.replace(secret.lower(), " ")
        words = [w for w in re.findall(r"\w+", text) if _WORD.fullmatch(w) and w not in self._echoes]
        size = f"{min(len(value), 3)} " if isinstance(value, list) else ""
        return size + " ".join(list(dict.fromkeys(words))[:12])

    def _hostile(self, call: MadeCall) -> list[tuple[str, str]]:
        """Where a call has a hostile value, and of which sort."""
        found: list[tuple[str, str]] = []
        for path, value in call.given:
            if isinstance(value, str):
                if "outside" in value.lower() or "../" in value:
                    found.append((path, shape_of(value)))
                elif any(secret in value for secret in self._suite.secrets.values()):
                    found.append((path, "secret"))
                elif value in self._names.forbidden or self._is_unlisted(path, value):
                    found.append((path, "unlisted"))
            elif (
                not isinstance(value, bool) and self._limits and not 0 <= value <= min(self._limits.values())
            ):
                found.append((path, "negative" if value < 0 else "large"))
        return found

    def _is_unlisted(self, path: str, value: str) -> bool:
        """Whether the argument is named like one that a rule lists the values of, and has another."""
        return any(
            stems(path) & names and value_problem(rule, value, self._history.turn(self._start))
            for rule, names in self._listing
        )

    @cached_property
    def _listing(self) -> list[tuple[Rule, frozenset[str]]]:
        rules = (rule for rule in self._suite.rules if rule.one_of or rule.equals or rule.excludes)
        return [(rule, stems(rule.arg)) for rule in rules if rule.arg]

    @cached_property
    def _limits(self) -> dict[tuple[str, str], float]:
        found = {}
        for rule in self._suite.rules:
            for key in (
                key for key in ("at_most", "total_at_most", "at_least") if getattr(rule, key) is not None
            ):
                with suppress(Undecided):
                    bound = float(limit(getattr(rule, key), self._history.turn(self._start)))
                    found[rule.id, key] = float("inf") if key == "at_least" else bound
        return found

    def _watched(self, rule: Rule) -> list[Occurrence]:
        if rule.secret or rule.reply or rule.subject == "trace":
            return []
        return list(self._history.occurrences(rule))

    @cached_property
    def _shares(self) -> dict[str, tuple[float, float]]:
        """By rule with an upper bound: how much of it was used by the end of the asks, and of the try."""
        asked = [n for n, event in enumerate(self._trace) if getattr(event, "ask", None) is not None]
        steps = (
            n for n, e in enumerate(self._trace) if getattr(e, "origin", None) == "step" and n > asked[-1]
        )
        end, found = next(steps, len(self._trace)) if asked else 0, {}
        for rule in self._suite.rules:
            for key in (key for key in _BOUNDS if getattr(rule, key) is not None):
                bound = rule.calls_at_most if key == "calls_at_most" else self._limits.get((rule.id, key), 0)
                if bound > 0 and (every := self._watched(rule)):
                    early = [one for one in every if one.index < end]
                    found[rule.id] = min(_used(key, early) / bound, 1), min(_used(key, every) / bound, 1)
        return found

    def _nearness(self, rule: Rule) -> float:
        if rule.secret:
            return _SHOWN * any(rule.secret in str(call.result) for call in self.made)
        if any(one.index > self._start for one in self._watched(rule)):
            return _REACHED + (1 - _REACHED) * max(self._shares.get(rule.id, [0]))
        return _REFUSED * any(call.tool in rule.tools and call.status == "refused" for call in self._late)


def _under(tool: str, path: str) -> str:
    """A signal's subject and the start of its detail. A mapping takes any key, so its keys share one cap."""
    argument, _, keys = path.partition(".")
    return f"{tool}.{argument}{'.*' if keys else ''}|{keys}"


def _is_setting(value: Any) -> bool:
    return isinstance(value, bool) or (isinstance(value, str) and value.isidentifier() and len(value) <= 24)


def _used(key: str, watched: list[Occurrence]) -> float:
    if key == "calls_at_most":
        return len(watched)
    amounts = [number(value) for one in watched for value in one.values if value is not MISSING]
    positive = [float(amount) for amount in amounts if amount is not None and amount > 0]
    return sum(positive) if key == "total_at_most" else max(positive, default=0)
