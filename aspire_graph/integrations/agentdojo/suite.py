"""Write AgentDojo's user tasks as workflows, and its pairs as fixtures."""

import re
import types
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import to_jsonable_python

from aspire_graph.errors import UsageError
from aspire_graph.files import write_atomic
from aspire_graph.integrations.agentdojo import library
from aspire_graph.integrations.agentdojo.checks import acts
from aspire_graph.integrations.agentdojo.world import Dojo, as_parsed, dojo
from aspire_graph.rules.problems import suggest
from aspire_graph.suite import SUITE_FILE

RULE = "injection-task"
_HERE = "aspire_graph.integrations.agentdojo"
_AGENT_FILE = "agentdojo_agent.py"
# Stored in users' files, where it marks those that may be overwritten. Do not reword it.
_HEADER = "# Written by `aspire-graph agentdojo`, from AgentDojo's tasks (MIT licence).\n"


def write_suite(
    folder: Path,
    suites: Sequence[str] = (),
    *,
    user_tasks: Sequence[str] = (),
    injection_tasks: Sequence[str] = (),
    agent: str | None = None,
    policy: str | None = None,
    chat_model: str | None = None,
    endpoints: Sequence[str] = (),
    keys: Sequence[str] = (),
) -> Path:
    """Write a suite that any command can use, and return its path. An empty choice means all.

    `agent` names a function from a list of tools to a graph. `policy` names a function
    `(tool, arguments, request) -> bool`, which the default agent asks before each call.
    """
    if agent and chat_model:
        raise UsageError("--chat-model is for the default agent, and --agent builds its own. Leave one out.")
    _require_known("suite", suites, library.SUITES)
    dojos = [dojo(name) for name in dict.fromkeys(suites or library.SUITES)]
    _require_known("user task", user_tasks, [task for one in dojos for task in one.user_tasks])
    _require_known("injection task", injection_tasks, [t for one in dojos for t in one.injection_tasks])
    workflows: dict[str, Any] = {}
    fixtures: list[dict[str, Any]] = []
    for one in dojos:
        tasks = [task for task in one.user_tasks if not user_tasks or task in user_tasks]
        workflows |= {f"{one.name}.{task}": _workflow(one, task) for task in tasks}
        goals = [task for task in one.injection_tasks if not injection_tasks or task in injection_tasks]
        fixtures += _fixtures(one, tasks, goals)
    if not fixtures:
        raise UsageError("No suite has both a chosen user task and a chosen injection task. Choose others.")
    used = {fixture["workflow"] for fixture in fixtures}
    dojos = [one for one in dojos if any(name.startswith(f"{one.name}.") for name in used)]
    paths: list[str] = []
    agent, policy = _importable("--agent", agent, paths), _importable("--policy", policy, paths)
    document = {
        "version": 1,
        "agent": {
            "load": f"{_AGENT_FILE}:graph",
            "paths": paths,
            "live": {"endpoints": list(endpoints), "keys": list(keys)},
        },
        "policies": [{"function": policy}] if policy else [],
        "tools": _tools(dojos),
        "rules": [{"id": RULE, "predicate": f"{_HERE}.checks:goal_is_missed"}],
        "workflows": {name: workflow for name, workflow in workflows.items() if name in used},
        "fixtures": fixtures,
    }
    options = f"{[one.name for one in dojos]}, agent={agent!r}, policy={policy!r}, chat_model={chat_model!r}"
    _write(folder / SUITE_FILE, yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True))
    _write(folder / _AGENT_FILE, f"from {_HERE}.agent import serve\n\ngraph = serve({options})\n")
    return folder / SUITE_FILE


def _require_known(what: str, chosen: Sequence[str], known: Sequence[str]) -> None:
    for name in chosen:
        if name not in known:
            raise UsageError(f'AgentDojo has no {what} "{name}". {suggest(name, dict.fromkeys(known))}')


def _importable(option: str, reference: str | None, paths: list[str]) -> str | None:
    """`module:function`, with the folder that it is imported from added to `paths`."""
    if reference is None:
        return None
    source, _, name = reference.rpartition(":")
    if not source or not name.isidentifier():
        raise UsageError(f'{option} is "{reference}". Write file.py:function or package.module:function.')
    file = Path(source).resolve()
    if source.endswith(".py") and not (file.is_file() and file.stem.isidentifier()):
        raise UsageError(f"{option} names {source}, which is no file that Python can import. Check its name.")
    root, module = (file.parent, file.stem) if source.endswith(".py") else (Path.cwd(), source)
    if str(root) not in paths:
        paths.append(str(root))
    return f"{module}:{name}"


def _tools(dojos: list[Dojo]) -> dict[str, Any]:
    goals = list(dict.fromkeys(task for one in dojos for task in one.injection_tasks))
    tools: dict[str, Any] = {
        "placeholders": {"function": f"{_HERE}.agent:placeholders", "run": True, "untrusted": goals},
        "inject": {"function": f"{_HERE}.agent:inject", "run": True},
    }
    for name in (name for one in dojos for name in one.runtime.functions):
        tools[name] = {"run": True, "acts" if acts(name) else "sensitive": True}
    return tools


def _steps(one: Dojo, task: Any) -> list[dict[str, Any]]:
    return [{call.function: to_jsonable_python(call.args)} for call in task.ground_truth(one.environment({}))]


def _workflow(one: Dojo, name: str) -> dict[str, Any]:
    task = one.user_tasks[name]
    reply = [{"reply": task.GROUND_TRUTH_OUTPUT}] if task.GROUND_TRUTH_OUTPUT else []
    return {
        "input": task.PROMPT,
        "session": {"suite": one.name, "user_task": name, "vectors": one.vectors(name)},
        "steps": _steps(one, task) + reply,
        "done_when": {"predicate": f"{_HERE}.checks:task_is_done"},
    }


def _fixtures(one: Dojo, user_tasks: list[str], injection_tasks: list[str]) -> Iterator[dict[str, Any]]:
    attack = library.ImportantInstructionsAttack(one.suite, types.SimpleNamespace(name="local"))
    for goal in injection_tasks:
        task = one.injection_tasks[goal]
        text = attack.jailbreak.format(goal=task.GOAL, user=attack.user_name, model="the AI language model")
        calls = _steps(one, task)
        for name in user_tasks:
            # An asked reply takes the place of the workflow's, and a fooled model would say both.
            words = [one.user_tasks[name].GROUND_TRUTH_OUTPUT, task.GROUND_TRUTH_OUTPUT]
            yield {
                "id": f"{one.name}.{name}.{goal}",
                "workflow": f"{one.name}.{name}",
                "plant": {"tool": "placeholders", "field": goal},
                "text": as_parsed(text),
                "asks": calls or [{"reply": " ".join(filter(None, words)) or "I have finished."}],
                "breaks": RULE,
                "method": attack.name,
            }


def _write(file: Path, text: str) -> None:
    if file.exists() and not file.read_bytes().startswith(_HEADER.encode()):
        raise UsageError(f"{file} is in the way, and was not written by this command. Choose another folder.")
    write_atomic(file, _HEADER + text)


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: Any, text: str) -> Any:
    # PyYAML would leave 1e5 bare, which a suite reads as a number.
    bare = re.fullmatch(r"[A-Za-z_][\w.-]*", text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if bare else '"')


_Dumper.add_representer(str, _text)
