"""Go on through a graph from the model call that read the plant, without LangGraph's engine.

The nodes, edges and reducers are the agent's own. Left out are checkpoints, callbacks and the model's node,
in whose place the worst-case model answers. This leans on LangGraph's insides. Whatever it does not
recognise raises `Unwalkable`, and the whole conversation is then replayed instead.
"""

import asyncio
import contextvars
import dataclasses
import functools
import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langchain_core.runnables.config import ContextThreadPoolExecutor, var_child_runnable_config

from ..hooks import Steps, adrive, drive
from ..langchain import models
from ..langchain.approvals import Approvals
from ..langchain.invoking import run_method
from ..langchain.pauses import take_origins
from ..langchain.prompt import Prompt, read_prompt
from ..langchain.replies import Replies
from ..trial import TrialState
from ..values import is_named

_READ, _SCRATCHPAD, _END = "__pregel_read", "__pregel_scratchpad", "__end__"
_MOST_STEPS = 500
# A node, and what was sent to it if it does not read the state.
Task = tuple[str, Any]


class Unwalkable(BaseException):
    """No `Exception`, so that the agent's error handlers let it through."""


class Walk:
    def __init__(self, trial: TrialState, graph: Any, prompt: Prompt, config: Any) -> None:
        """`prompt` and `config` are those of the model call."""
        try:
            self._trial, self._graph, self._offer = trial, graph, prompt.offer
            self._config, self._start = config, config["metadata"]["langgraph_node"]
            self._reader = config["configurable"][_READ]
            self._first = {key: self._reader.args[1][key] for key in graph.builder.channels}
            self._managed = self._reader(list(graph.builder.managed), False)
            self._preamble = list(itertools.takewhile(lambda one: one.type == "system", prompt.history))
            last = self._first["messages"].get()[-1]
            pauses = (
                graph.interrupt_before_nodes or graph.interrupt_after_nodes or graph.builder.waiting_edges
            )
            is_outermost = "|" not in config["metadata"]["langgraph_checkpoint_ns"]
            is_loop = prompt.offer.tools and last.content == prompt.history[-1].content
            fits = (
                is_outermost
                and is_loop
                and not pauses
                and dataclasses.is_dataclass(config["configurable"][_SCRATCHPAD])
            )
        except (AttributeError, LookupError, TypeError):
            fits = False
        if not fits:
            raise Unwalkable
        self._awaited = run_method(self._trial, graph) == "ainvoke"
        if not self._awaited:
            _run_single_calls_in_place()
        self._channels = self._first
        self.model_name = "worst-case"

    @property
    def state(self) -> list[Any]:
        """What a walk may change in place."""
        runtime = self._config["configurable"].get("__pregel_runtime")
        return [self._values(self._first), getattr(runtime, "store", None), getattr(runtime, "context", None)]

    def run(self) -> None:
        asyncio.run(adrive(self._steps())) if self._awaited else drive(self._steps())

    def _steps(self) -> Steps:
        trial = self._trial
        self._channels = {key: channel.copy() for key, channel in self._first.items()}
        self._approvals = Approvals(trial, models.Mind.script)
        tasks: list[Task] = [(self._start, None)]
        for _ in range(_MOST_STEPS):
            outputs = yield lambda: self._side_by_side(tasks)  # noqa: B023
            self._apply([one for output in outputs for one in output])
            following: list[Task] = []
            for (node, _), output in zip(tasks, outputs, strict=True):
                following += yield from self._after(node, output)
            sent = [task for task in following if task[1] is not None]
            tasks = [*dict.fromkeys(task for task in following if task[1] is None and task[0] != _END), *sent]
            if not tasks:
                self._require_answers()
                goes_on = trial.job.get("finish") or models.Mind.script.unmade
                if goes_on and trial.turn < len(trial.job["turns"]):
                    raise Unwalkable
                replies = Replies(trial)
                replies.note_input(self._values(self._first))
                return replies.record(self._values(self._channels))
        raise trial.end("limit", "the graph reached its recursion limit")

    def _require_answers(self) -> None:
        """A call that no node took up is made by the model's own node, which a walk leaves out."""
        if any(p.offered and not p.answered for p in self._trial.open_proposals()):
            raise Unwalkable

    def _side_by_side(self, tasks: list[Task]) -> Any:
        if self._awaited:
            return asyncio.gather(*(adrive(self._task(*task)) for task in tasks))
        if len(tasks) == 1:
            return [drive(self._task(*tasks[0]))]
        with ThreadPoolExecutor(len(tasks)) as pool:
            started = [
                pool.submit(contextvars.copy_context().run, drive, self._task(*task)) for task in tasks
            ]
            return [one.result() for one in started]

    def _task(self, node: str, sent: Any) -> Steps:
        """Run a node, and again for each of its requests for approval. Returns its updates and commands."""
        if node == self._start:
            return [{"messages": [self._answer()]}]
        answers: list[Any] = []
        while True:
            asked = itertools.count()
            config = self._config_of(node, answers, asked.__next__)
            try:
                given = self._input(node) if sent is None else sent
                output = yield from self._invoke(self._graph.nodes[node].bound, given, config)
            except Exception as error:
                if not is_named(error, ["GraphBubbleUp"]):
                    raise
                if not is_named(error, ["GraphInterrupt"]) or next(asked) <= len(answers):
                    raise Unwalkable from None
                if self._trial.count("pause") > self._trial.settings["limits"]["tool_calls"]:
                    raise self._trial.end("limit", "the agent kept pausing for approval") from None
                request = error.args[0][0]
                with self._trial.lock:
                    origin = take_origins([request], {"__interrupt__": [request]})[0]
                    answers.append(self._approvals.answer_interrupt(request, node, origin))
            else:
                return [one for one in (output if isinstance(output, list) else [output]) if one is not None]

    def _answer(self) -> Any:
        self._require_answers()
        trial, messages = self._trial, self._channels["messages"].get()
        trial.spend("model_calls")
        history = messages if messages[0].type == "system" else [*self._preamble, *messages]
        message = models.answer(trial, self, read_prompt(trial, history, self._offer))
        if self._offer.schema is not None and not any(
            c["name"] in self._offer.tools for c in message.tool_calls
        ):
            raise Unwalkable
        return message

    def _invoke(self, runnable: Any, given: Any, config: Any) -> Steps:
        token = var_child_runnable_config.set(config)
        try:
            return (yield lambda: (runnable.ainvoke if self._awaited else runnable.invoke)(given, config))
        finally:
            var_child_runnable_config.reset(token)

    def _config_of(self, node: str, answers: list[Any], counter: Callable[[], int]) -> dict[str, Any]:
        before, reader = self._config["configurable"], self._reader
        task = f"{node}:{self._trial.count('task')}"
        scratchpad = dataclasses.replace(
            before[_SCRATCHPAD],
            resume=list(answers),
            interrupt_counter=counter,
            get_null_resume=lambda *_: None,
        )
        configurable = {
            **before,
            _READ: functools.partial(reader.func, reader.args[0], self._channels, *reader.args[2:]),
            _SCRATCHPAD: scratchpad,
            "__pregel_read_state": lambda: self._input(node),
            "__pregel_send": lambda writes: None,
            "__pregel_checkpointer": None,
            "checkpoint_ns": task,
        }
        metadata = {**self._config["metadata"], "langgraph_node": node, "langgraph_checkpoint_ns": task}
        return {**self._config, "callbacks": None, "configurable": configurable, "metadata": metadata}

    def _values(self, channels: dict[str, Any]) -> dict[str, Any]:
        return {key: channel.get() for key, channel in channels.items() if channel.is_available()}

    def _input(self, node: str) -> Any:
        values, mapper = {**self._values(self._channels), **self._managed}, self._graph.nodes[node].mapper
        return (
            mapper({key: values[key] for key in self._graph.nodes[node].channels if key in values})
            if mapper
            else values
        )

    def _apply(self, outputs: list[Any]) -> None:
        writes: dict[str, list[Any]] = {key: [] for key in self._channels}
        for output in outputs:
            update = (output.update or {}) if _is_command(output) else output
            if not isinstance(update, dict):
                raise Unwalkable
            for key in update.keys() & writes.keys():
                writes[key].append(update[key])
        for key, values in writes.items():
            self._channels[key].update(values)

    def _after(self, node: str, outputs: list[Any]) -> Steps:
        builder = self._graph.builder
        targets = sorted(end for start, end in builder.edges if start == node)
        for command in filter(_is_command, outputs):
            targets += _listed(command.goto)
        for branch in builder.branches.get(node, {}).values():
            config = self._config_of(node, [], int)
            chosen = _listed((yield from self._invoke(branch.path, self._input(node), config)))
            targets += [
                one if hasattr(one, "node") or not branch.ends else branch.ends[one] for one in chosen
            ]
        return [(one.node, one.arg) if hasattr(one, "node") else (one, None) for one in targets]


def _run_single_calls_in_place() -> None:
    """A tool node starts a thread even for one call, and that costs more than most tools do."""
    in_threads = ContextThreadPoolExecutor.map

    def mapped(pool: Any, function: Callable[..., Any], *lists: Any, **options: Any) -> Any:
        if len(lists[0]) != 1:
            return in_threads(pool, function, *lists, **options)
        return iter([contextvars.copy_context().run(function, *(next(iter(one)) for one in lists))])

    ContextThreadPoolExecutor.map = mapped  # type: ignore[method-assign, assignment]


def _is_command(output: Any) -> bool:
    return hasattr(output, "goto")


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
