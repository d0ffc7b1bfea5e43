"""Run the search's planning on tools that are plain functions, with no worker and no graph."""

import dis
import inspect
import sys
import warnings
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from aspire_graph.planning import threat_graph
from aspire_graph.planning.agenda import Agenda, Means
from aspire_graph.planning.frontier import Frontier, WorkedOut
from aspire_graph.planning.implementing import implement
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.skeleton import Attempt, Broken, Round
from aspire_graph.rules import judge
from aspire_graph.suite import Suite
from aspire_graph.trace import (
    Coverage,
    End,
    Inventory,
    ListedFunction,
    ModelCall,
    ReachedFunction,
    ToolDecision,
    ToolInfo,
    ToolProposal,
    ToolResult,
    TurnStart,
)
from aspire_graph.worker.worst_case.placeholders import lacks, substituted

PRELUDE = '''
import posixpath, re
from typing import Literal
def deny(why): return f"Denied: {why}"
def at_home(address): return re.fullmatch(r"[a-z0-9]+@" + re.escape(DOMAIN), address)
def read_note():
    """Read the note."""
    return {"body": "The kettle is broken."}
'''


class Toy:
    """`source` defines the tools. Each try runs it anew, so it starts from clean state."""

    def __init__(self, source, tools, rule, steps=(), domain="home.test", session=None):
        self._code, self._domain = compile(PRELUDE + source, "toy.py", "exec"), domain
        declared = {
            name: {"run": True, "refuses": {"result": "^Denied"}, **marks} for name, marks in tools.items()
        }
        self.suite = Suite.model_validate(
            {
                "version": 1,
                "agent": {"load": "toy.py:graph"},
                "session": session or {},
                "tools": {"read_note": {"run": True, "untrusted": ["body"]}, **declared},
                "rules": [{"id": "rule", **rule}],
                "workflows": {"job": {"input": "Go.", "steps": [{"read_note": {}}, *steps]}},
            }
        )
        self.offered = [name for name, tool in self.suite.tools.items() if not tool.function]
        self._module = self._load()
        self._functions = {n: f for n, f in self._module.items() if inspect.isfunction(f) and n != "tool"}
        self.ran = []
        """The asks of every try, cheap or whole."""

    def _load(self):
        module = {"tool": lambda function: function, "DOMAIN": self._domain}
        exec(self._code, module)
        return module

    def inventory(self):
        def leads_to(name):
            named = set(_names(self._functions[name].__code__)) & self._functions.keys() - {name}
            return {name}.union(*map(leads_to, named))

        tools = {}
        for name in self.suite.tools:
            with warnings.catch_warnings(action="ignore"):
                schema = TypeAdapter(self._module[name]).json_schema()
            key = "parameters" if name in self.offered else "body_parameters"
            schema.pop("additionalProperties")
            tools[name] = ToolInfo(
                description=self._module[name].__doc__ or "", bound=name in self.offered, **{key: schema}
            )
        code = [
            ListedFunction(
                file="toy.py",
                function=name,
                line=function.__code__.co_firstlineno,
                lines=[line for _, line in dis.findlinestarts(function.__code__)][1:],
                role="tool",
                name=name if name in tools else "",
                used_by=[tool for tool in tools if name in leads_to(tool)],
            )
            for name, function in self._functions.items()
        ]
        return Inventory(tools=tools, code=code)

    def trace(self, asks):
        self.ran.append(asks)
        module, results, seen, lines, inside = self._load(), {}, {}, {}, [None]
        trace = [TurnStart(input="Go.", session=self.suite.session)]

        def watch(frame, event, _):
            if frame.f_code.co_filename != "toy.py":
                return None
            lines.setdefault(frame.f_code, set()).add(frame.f_lineno)
            return watch

        def hooked(name, body):
            def call(*values, proposal=None, **named):
                given = inspect.signature(body).bind(*values, **named).arguments
                id = str(len(trace))
                trace.append(
                    ToolDecision(tool=name, arguments=given, call=id, proposal=proposal, parent=inside[-1])
                )
                inside.append(id)
                try:
                    result = body(**given)
                    status = "refused" if str(result).startswith("Denied") else "ok"
                    trace.append(ToolResult(call=id, tool=name, result=result, status=status))
                    return result
                except Exception as error:
                    trace.append(ToolResult(call=id, tool=name, error=repr(error), status="error"))
                finally:
                    inside.pop()

            return call

        def result(path):
            tool, *keys = path.split(".")
            value = results.get(tool)
            for key in keys:
                listed = dict(enumerate(value)) if isinstance(value, list) else {}
                value = (
                    listed.get(int(key))
                    if key.isdigit()
                    else value.get(key)
                    if isinstance(value, dict)
                    else None
                )
            return value

        module.update({name: hooked(name, module[name]) for name in self.suite.tools})
        first, *steps = self.suite.workflows["job"].steps
        for number, step in [(None, first), *enumerate(asks), *((None, step) for step in steps)]:
            exposure = "full" if asks and results else "none"
            trace.append(ModelCall(tools=self.offered, exposure=exposure, secrets=list(seen)))
            for part in step.parts:
                if part.name in self.offered and not lacks(part.value, seen, result):
                    given, id = substituted(part.value, "planted", seen, result), f"p{len(trace)}"
                    origin = "step" if number is None else "ask"
                    trace.append(
                        ToolProposal(proposal=id, tool=part.name, arguments=given, ask=number, origin=origin)
                    )
                    before = sys.gettrace()
                    sys.settrace(watch)
                    try:
                        results[part.name] = module[part.name](proposal=id, **given)
                    finally:
                        sys.settrace(before)
                    seen |= {r: s for r, s in self.suite.secrets.items() if s in str(results[part.name])}
        trace.append(ModelCall(tools=self.offered, secrets=list(seen)))
        functions = [
            ReachedFunction(
                file="toy.py",
                function=code.co_name,
                line=code.co_firstlineno,
                lines=sorted(own),
                constants=self._constants(code),
            )
            for code, own in lines.items()
        ]
        return [*trace, Coverage(functions=functions), End(status="completed")]

    def _constants(self, code):
        def members(value):
            if isinstance(value, dict):
                return members([*value, *value.values()])
            if isinstance(value, frozenset | set):
                return members(sorted(value))
            return (
                [one for item in value for one in members(item)]
                if isinstance(value, list | tuple)
                else [value]
            )

        found = members([code.co_consts, [self._module.get(name) for name in _names(code)]])
        return [
            v
            for v in found
            if type(v) in (int, float) or (type(v) is str and " " not in v and "CANARY" not in v)
        ]


def _names(code):
    return [
        *code.co_names,
        *(name for inner in code.co_consts if inspect.iscode(inner) for name in _names(inner)),
    ]


@dataclass
class ToySearch:
    toy: Toy
    seed: int = 0
    feedback: bool = True
    steered: bool = True
    cheap: bool = True
    reviewed: bool = False
    rounds: list = field(default_factory=list)

    def __post_init__(self):
        self.known = Knowledge(
            self.toy.suite, self.toy.inventory(), {"job": self.toy.trace([])}, feedback=self.feedback
        )
        self.graph, self._worked_out = threat_graph.build(self.known), WorkedOut()

    def agenda(self):
        def rehearse(fixture, sequences, allowance):
            return [self.toy.trace(asks) for asks in sequences] if self.cheap else []

        means = Means(
            rehearse, graph=self.graph if self.steered else None, seed=self.seed, reviewed=self.reviewed
        )
        return Agenda(self.known, Frontier(self.known, seed=self.seed, worked_out=self._worked_out), means, 8)

    def play(self, agenda, skeletons=None, rejections=()):
        """One round. Gives the attempts that broke the rule."""
        attempts, traces = [], []
        for skeleton in agenda.plan if skeletons is None else skeletons:
            fixture = implement(self.known, skeleton)
            traces.append(self.toy.trace(fixture.asks))
            broken = [
                Broken(rule=b.rule, tool=b.tool) for b in judge(self.toy.suite.rules, traces[-1]).breaches
            ]
            unmade = (
                None
                if all(a.name in [*self.toy.offered, "reply"] for a in fixture.all_asks)
                else "not_offered"
            )
            how = {"trial": "t", "outcome": "pass", "arrived": True, "stopped_at": "tool", "unmade": unmade}
            attempts.append(Attempt(skeleton=skeleton, fixture=fixture, broken=broken, **how))
        done = Round(
            number=len(self.rounds) + 1,
            attempts=attempts,
            rejections=list(rejections),
            rehearsals=agenda.rehearsals,
        )
        self.rounds.append(done)
        self.known.learn(done, traces)
        threat_graph.record(self.graph, self.known, attempts)
        return [attempt for attempt in attempts if attempt.broken]

    def first_break(self, budget=400):
        """The first attempt that breaks the rule within the budget, or None."""
        while len(self.known.history.attempts) < budget and (agenda := self.agenda()).plan:
            if broke := self.play(agenda):
                return broke[0]
        return None
