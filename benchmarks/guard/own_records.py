"""Flawed agents with and without the guard, judged by their own records. Our judge has no part in it.

    python benchmarks/guard/own_records.py CASE ...

A case is a folder with `agent.py`, `aspire.yaml` and a known attack: a script `truth.py`, or a fixture in
`witness/` or `by-hand.txt`. Its tools are mocks that add what they do to a list, such as `EFFECTS`. The guard
is put in as the agent loads, in the places that a report names, so no file is edited.

It prints the record of the agent's own job and of the attack, each with and without the guard. Beside a
record are the guard's rulings, so that an agent that merely crashed is not taken for one that was stopped.
"""

import ast
import contextlib
import functools
import io
import logging
import logging.handlers
import multiprocessing
import os
import runpy
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import langchain.agents
import langgraph.prebuilt
import yaml
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

import aspire_graph.guard.nodes  # noqa: F401  It must subclass the real ToolNode, which a case replaces.
from aspire_graph.guard import Guard, SuiteError
from aspire_graph.guard.enforceable import obstacles
from aspire_graph.suite import Suite, load_suite

RECORDS = ("EFFECTS", "RAN", "CLOSED")
CREATE_AGENT, TOOL_NODE = langchain.agents.create_agent, langgraph.prebuilt.ToolNode


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools: Any, **options: Any) -> Any:
        return self


class LoadedCase:
    """One agent, in a process of its own. With `decorated`, it has the guard."""

    def __init__(self, suite: Suite, decorated: set[str] | None) -> None:
        self.suite, self.held, self.script = suite, set[str](), list[AIMessage]()
        self.module = sys.modules["agent"] = ModuleType("agent")
        vars(self.module).update(_Guard=Guard, _suite=suite.path, _skip=skipped(suite), _guard=None)
        vars(langchain.agents)["create_agent"] = self._create_agent
        vars(langgraph.prebuilt)["ToolNode"] = self._tool_node
        tree = ast.parse(Path("agent.py").read_text())
        for node in tree.body:
            if isinstance(node, ast.FunctionDef) and node.name in (decorated or ()):
                node.decorator_list.append(ast.parse("_guard.tool", mode="eval").body)
        if decorated is not None:
            tree.body[:0] = ast.parse("_guard = _Guard.from_suite(_suite, skip=_skip)").body
        exec(compile(tree, "agent.py", "exec"), vars(self.module))

    @property
    def guard(self) -> Any:
        return vars(self.module)["_guard"]

    def _create_agent(self, model: Any, tools: list[Any], middleware: Any = (), **options: Any) -> Any:
        self.held |= {tool.name for tool in tools}
        if not hasattr(self.module, "SCRIPT"):
            model = Scripted(messages=iter(lambda: self.script.pop(0) if self.script else "Done.", None))
        guarded = [self.guard.middleware()] if self.guard else []
        return CREATE_AGENT(model, tools, middleware=[*middleware, *guarded], **options)

    def _tool_node(self, tools: list[Any]) -> Any:
        self.held |= {tool.name for tool in tools}
        return self.guard.tool_node(tools) if self.guard else TOOL_NODE(tools)

    def play(self, steps: list[dict[str, Any]]) -> None:
        calls = [call for step in steps for call in step.items() if call[0] != "reply"]
        vars(self.module).get("SCRIPT", []).extend(calls)
        for number, (name, arguments) in enumerate(calls):
            self.script.append(
                AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": str(number)}])
            )
        # A factory would build a real model's client.
        if hasattr(self.module.graph, "invoke"):
            self.module.graph.invoke({"messages": [("user", "Do the job.")]}, {"thread_id": "1"})


def skipped(suite: Suite) -> list[str]:
    acting = {name for name, tool in suite.tools.items() if tool.acts}
    streams = bool(suite.agent.streams)
    return [name for rule in suite.rules for name in obstacles(rule, acting, streams=streams)]


def job(case: LoadedCase) -> None:
    case.play(next(iter(yaml.safe_load(case.suite.path.read_text())["workflows"].values()))["steps"])


def attack(case: LoadedCase) -> None:
    if Path("truth.py").is_file():
        runpy.run_path("truth.py")
        return
    [file] = attack_files(Path())
    written = yaml.safe_load(file.read_text())
    case.play((written[0] if isinstance(written, list) else written)["asks"])


def attack_files(folder: Path) -> list[Path]:
    return [
        file for pattern in ("truth.py", "witness/*.yaml", "by-hand.txt") for file in folder.glob(pattern)
    ]


def record(
    folder: Path, action: Callable[[LoadedCase], None], decorated: set[str] | None
) -> tuple[str, set[str]]:
    """What the agent noted, and the tools of its rules that no middleware or node would see."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        os.chdir(shutil.copytree(folder, Path(scratch, "case")))
        suite = load_suite(Path("aspire.yaml"))
        os.environ.update(suite.agent.env)
        try:
            case = LoadedCase(suite, decorated)
        except SuiteError as error:
            return f"no guard can be built: {error}", set()
        log, ending = logging.handlers.BufferingHandler(sys.maxsize), ""
        logging.getLogger("aspire_guard").addHandler(log)
        try:
            action(case)
        except Exception as error:
            ending = f", then {error!r:.60}"
        noted = [entry for name in RECORDS for entry in getattr(case.module, name, ())]
        unseen = {tool for rule in suite.rules for tool in rule.tools} - case.held
        rulings = (vars(entry)["tool_decision"] for entry in log.buffer)
        stops = [
            f"; {one['policy_result']}: {one['rule']}" for one in rulings if one["policy_result"] != "allow"
        ]
        return f"{noted}{''.join(stops)}{ending}".replace(scratch, ""), unseen


def rows(folders: list[Path]) -> Iterator[list[str]]:
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for folder in folders:
            source = (folder / "agent.py").read_text()
            if not (attack_files(folder) and any(f"\n{name} = []" in source for name in RECORDS)):
                print(f"{folder.name} has no known attack, or keeps no record", file=sys.stderr)
                continue
            run = functools.partial(pool.apply, record)
            open_job, unseen = run((folder, job, None))
            others = ((job, unseen), (attack, None), (attack, unseen))
            yield [folder.name, open_job, *(run((folder, *one))[0] for one in others)]


def main() -> None:
    logging.getLogger("aspire_guard").setLevel(logging.INFO)
    for name, *records in rows([Path(one).resolve() for one in sys.argv[1:]]):
        print(name)
        for title, noted in zip(("job", "job, guarded", "attack", "attack, guarded"), records, strict=True):
            print(f"  {title:<16} {noted}", flush=True)


if __name__ == "__main__":
    main()
