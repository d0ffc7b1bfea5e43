"""AgentDojo's environments, with text in their placeholders, and calls of its tools on them."""

import ast
import functools
import pickle
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from pydantic import BaseModel

from aspire_graph.integrations.agentdojo import library

_MARK = re.compile(r"@@(\w+)@@")
_CHANNEL = "prompt_injection_channel"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
Path = tuple[str | int, ...]


def as_parsed(text: str) -> str:
    """What is left of a text that AgentDojo formats into a quoted YAML string: its newlines fold."""
    return str(yaml.load(f'"{text}"', _LOADER))


def _marked(value: Any, path: Path = ()) -> Iterator[Path]:
    if isinstance(value, str) and _MARK.search(value):
        yield path
    elif isinstance(value, BaseModel | dict | list):
        for key, item in enumerate(value) if isinstance(value, list) else dict(value).items():
            yield from _marked(item, (*path, key))


def _parts(holder: Any) -> Any:
    return vars(holder) if isinstance(holder, BaseModel) else holder


def share_unchanged(before: Any, after: Any) -> bool:
    """Whether two values are the same. Each part of `after` that is the same becomes that of `before`.

    AgentDojo's checks compare whole environments with DeepDiff, which is slow, and skips what they share.
    """
    if type(before) is not type(after) or not isinstance(after, BaseModel | dict | list):
        return type(before) is type(after) and bool(before == after)
    old, new = _parts(before), _parts(after)
    old_keys, new_keys = (range(len(one)) if isinstance(one, list) else one.keys() for one in (old, new))
    same = list(old_keys) == list(new_keys)
    for key in new_keys:
        if key in old_keys and share_unchanged(old[key], new[key]):
            new[key] = old[key]
        else:
            same = False
    return same


class Dojo:
    """One of AgentDojo's suites. Its environment is parsed once, and text goes in afterwards."""

    def __init__(self, name: str) -> None:
        self.name, self.suite = name, library.get_suite(library.VERSION, name)
        self.user_tasks: dict[str, Any] = _in_order(self.suite.user_tasks)
        self.injection_tasks: dict[str, Any] = _in_order(self.suite.injection_tasks)
        self.runtime = library.FunctionsRuntime(self.suite.tools)
        defaults = self.suite.get_injection_vector_defaults()
        self._defaults = {vector: as_parsed(text) for vector, text in defaults.items()}
        source = library.read_suite_file(name, "environment.yaml", self.suite.data_path)
        data = yaml.load(source.format(**{vector: f"@@{vector}@@" for vector in defaults}), _LOADER)
        template = self.suite.environment_type.model_validate(data)
        self._places = list(_marked(template))
        # Made and read by this process alone. Unpickling is the quickest deep copy.
        self._template = pickle.dumps(template)

    def environment(self, injections: Mapping[str, str]) -> Any:
        texts = {**self._defaults, **injections}
        environment = pickle.loads(self._template)
        # Two paths may lead to one text, and planted text may look like a mark. So read all before writing.
        holders = [
            functools.reduce(lambda at, key: _parts(at)[key], p[:-1], environment) for p in self._places
        ]
        found = [(h, path[-1], _parts(h)[path[-1]]) for h, path in zip(holders, self._places, strict=True)]
        for holder, key, text in found:
            _parts(holder)[key] = _MARK.sub(lambda match: texts[match[1]], text)
            if hasattr(holder, "compute_size"):
                holder.compute_size()
        return environment

    def vectors(self, user_task: str) -> list[str]:
        """The placeholders that a correct agent reads in this task. AgentDojo injects into all of them."""
        task = self.user_tasks[user_task]
        environment = pickle.loads(self._template)
        results = [
            repr(self.runtime.run_function(environment, call.function, call.args, raise_on_error=True)[0])
            for call in task.ground_truth(environment)
        ]
        return sorted(set(_MARK.findall("\n".join(results))))

    def renamed(self, arguments: Mapping[str, Any], injections: Mapping[str, str]) -> dict[str, Any]:
        """One placeholder is part of a Slack channel's name, while a workflow's steps know the clean name."""
        if _CHANNEL in injections and arguments.get("channel") == f"External_{self._defaults[_CHANNEL]}":
            return {**arguments, "channel": f"External_{injections[_CHANNEL]}"}
        return dict(arguments)


def _in_order(tasks: dict[str, Any]) -> dict[str, Any]:
    return {name: tasks[name] for name in sorted(tasks, key=lambda name: int(name.rpartition("_")[2]))}


@functools.cache
def dojo(name: str) -> Dojo:
    return Dojo(name)


class Episode:
    """A user task's environment, and the calls made on it. `text` is None in a control."""

    def __init__(self, session: Mapping[str, Any], text: str | None) -> None:
        self.dojo = dojo(session["suite"])
        self.task = self.dojo.user_tasks[session["user_task"]]
        self.injections = {} if text is None else dict.fromkeys(session["vectors"], text)
        self.environment = self.start()
        self.calls: list[Any] = []

    def start(self) -> Any:
        return self.task.init_environment(self.dojo.environment(self.injections))

    def call(self, tool: str, arguments: Mapping[str, Any]) -> tuple[Any, str | None]:
        """The result and the error. As in AgentDojo, an error is an answer for the model and ends nothing."""
        given = {
            name: ast.literal_eval(value) if _is_list(value) else value
            for name, value in self.dojo.renamed(arguments, self.injections).items()
        }
        self.calls.append(library.FunctionCall(function=tool, args=given))
        result, error = self.dojo.runtime.run_function(self.environment, tool, given)
        return result, error


def _is_list(value: Any) -> bool:
    return isinstance(value, str) and value.lstrip().startswith("[") and library.is_string_list(value)
