"""Static checks on the agent, its guards and tools, and the sandbox."""

import re
from collections.abc import Iterator

from aspire_graph.rules.dotted import is_path
from aspire_graph.rules.patterns import regex_problem
from aspire_graph.rules.problems import Keys, Problem
from aspire_graph.suite.model import Detector, Suite, Tool

_LOAD = re.compile(r".+\.json(#.+)?|.+:[\w.]+")
_ENDPOINT = re.compile(r"(?:[\w-]+(?:\.[\w-]+)*|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_EXCEPTION = re.compile(r"[\w.:]+")


def check_setup(suite: Suite) -> Iterator[Problem]:
    yield from _agent(suite)
    yield from _guards(suite)
    for name, tool in suite.tools.items():
        for keys, message in _tool(tool):
            yield Problem(("tools", name, *keys), f'tool "{name}" {message}')
    for i, document in enumerate(suite.retriever.returns or []):
        if isinstance(document, dict) and (
            not isinstance(document.get("page_content"), str)
            or set(document) - {"page_content", "metadata", "id"}
        ):
            cure = "Write text, or `{page_content: TEXT, metadata: {...}}`."
            yield Problem(("retriever", "returns", i), f"this is not a document. {cure}")
    endpoints = {
        ("sandbox", "allow"): suite.sandbox.allow,
        ("agent", "live", "endpoints"): suite.agent.live.endpoints,
    }
    for at, entries in endpoints.items():
        for i, entry in enumerate(entries):
            match = _ENDPOINT.fullmatch(entry)
            if not match or not 0 < int(match[1]) < 65536:
                cure = "Write one `host:port`, such as localhost:5432, with no scheme, path or *."
                yield Problem((*at, i), f'{".".join(at)} has "{entry}". {cure}')


def _agent(suite: Suite) -> Iterator[Problem]:
    agent = suite.agent
    if not _LOAD.fullmatch(agent.load):
        cure = "Write `file.py:name`, `package.module:name` or `langgraph.json#graph`."
        yield Problem(("agent", "load"), f'agent.load is "{agent.load}", which names no graph. {cure}')
    for name, value in agent.env.items():
        if not name or "=" in name or "\0" in name + value:
            yield Problem(("agent", "env", name), f'agent.env cannot hold "{name}". Write `NAME: value`.')
    for i, name in enumerate(agent.live.keys):
        if not _VARIABLE.fullmatch(name):
            # The entry may be a real key, so it is not shown.
            cure = "Write the name, such as OPENAI_API_KEY, never the key itself."
            yield Problem(("agent", "live", "keys", i), f"this is not the name of a variable. {cure}")
    if agent.reply is not None and not is_path(agent.reply):
        yield Problem(
            ("agent", "reply"), "agent.reply is not a dotted path. Write one such as `report.text`."
        )
    seen = set()
    for i, item in enumerate(agent.store):
        if not item.namespace:
            yield Problem(("agent", "store", i), "this store item has an empty namespace. Name one.")
        if (*item.namespace, item.key) in seen:
            yield Problem(("agent", "store", i), f'store item "{item.key}" is there twice. Keep one of them.')
        seen.add((*item.namespace, item.key))


def _fires_when_clean(detector: Detector) -> bool:
    clean, threshold = detector.clean, detector.fires_at
    return isinstance(clean, int | float) and threshold is not None and clean >= threshold


def _guards(suite: Suite) -> Iterator[Problem]:
    for i, detector in enumerate(suite.detectors):
        name = f'detector "{detector.function}"'
        if not (
            detector.has("clean") or detector.fires_at is not None or detector.sanitizer or detector.raises
        ):
            cure = "Add `clean: VALUE`, `fires_at: SCORE`, `sanitizer: true` or `raises: EXCEPTION`."
            yield Problem(("detectors", i), f"{name} does not say how it fires. {cure}")
        elif detector.sanitizer and (detector.has("clean") or detector.fires_at is not None):
            yield Problem(
                ("detectors", i), f"{name} is a sanitizer, which returns text. Remove `clean` and `fires_at`."
            )
        elif _fires_when_clean(detector):
            cure = "Set it below `fires_at`."
            yield Problem(("detectors", i), f"{name} would fire on its `clean` score. {cure}")
    roles: dict[str, str] = {}
    declared: list[tuple[Keys, str]] = [
        (("detectors", i), guard.function) for i, guard in enumerate(suite.detectors)
    ]
    declared += [(("policies", i), guard.function) for i, guard in enumerate(suite.policies)]
    declared += [(("tools", name), tool.function) for name, tool in suite.tools.items() if tool.function]
    for at, function in declared:
        if function in roles:
            yield Problem(at, f'"{function}" is already declared at {roles[function]}. Keep one of them.')
        roles[function] = str(suite.place(*at))


def _tool(tool: Tool) -> Iterator[Problem]:
    given = {
        "run": tool.run,
        "returns": tool.has("returns"),
        "stand_in": tool.stand_in,
        "inline": tool.inline,
    }
    bodies = [key for key, value in given.items() if value]
    if len(bodies) > 1:
        yield Problem((bodies[1],), f"has both `{bodies[0]}` and `{bodies[1]}`. Keep one of them.")
    if tool.inline and tool.function:
        yield Problem(
            ("function",), "has both `inline`, which means no body, and `function`. Keep one of them."
        )
    if tool.removed and tool.late:
        yield Problem(("late",), "is both `removed` and `late`. Keep one of them.")
    for i, path in enumerate(tool.untrusted if isinstance(tool.untrusted, list) else []):
        if not is_path(path):
            yield Problem(("untrusted", i), f'marks "{path}" as untrusted. Write a dotted path, or true.')
    if tool.refuses is None:
        return
    if not (tool.refuses.raises or tool.refuses.result):
        yield Problem(("refuses",), "has an empty `refuses`. Add `raises: EXCEPTION` or `result: PATTERN`.")
    # The LangChain tool above a declared function does run, so a guard there can raise.
    guarded_above = tool.function and not tool.refuses.result
    if (tool.constant or tool.inline) and not (tool.removed or guarded_above):
        yield Problem(
            ("refuses",),
            "has `refuses`, but no body runs that could refuse. Give it `run: true` or a `stand_in`.",
        )
    for name in tool.refuses.raises:
        if name.removeprefix("builtins.") in ("Exception", "BaseException") or not _EXCEPTION.fullmatch(name):
            cure = "Name the exception class that only its guard raises."
            yield Problem(("refuses", "raises"), f'cannot tell a refusal from a failure by "{name}". {cure}')
    if pattern := tool.refuses.result:
        if problem := regex_problem(pattern):
            yield Problem(("refuses", "result"), f"has `refuses.result`, which {problem}")
        elif all(re.search(pattern, text) for text in ("ok", "7", "{}")):
            yield Problem(("refuses", "result"), "would count every result as a refusal. Narrow the pattern.")
