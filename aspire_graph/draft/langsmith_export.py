"""Read what an agent did from a LangSmith export: JSON, JSON Lines or Parquet, in a file or a folder."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from aspire_graph.errors import UsageError
from aspire_graph.testers.decoding import decode

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".parquet")
_MAX_BYTES = 200_000_000
_ROLES = {"human": "user", "ai": "assistant"}
_HOW = "Export whole traces with their inputs and outputs, as `langsmith trace export DIR --full` does."

Run = dict[str, Any]


class RecordedMessage(NamedTuple):
    role: str
    text: str
    calls: list[tuple[str, Any]]
    name: str = ""
    """Of a tool's message: the tool."""


@dataclass
class RecordedTurn:
    input: Any
    said: list[RecordedMessage] = field(default_factory=list)
    """What the agent's models answered, in order."""
    results: list[tuple[str, Any]] = field(default_factory=list)
    failed: bool = False


def read_export(path: Path) -> list[list[RecordedTurn]]:
    """Each conversation, as its turns."""
    files = sorted(one for one in path.rglob("*") if one.suffix in _SUFFIXES) if path.is_dir() else [path]
    runs = {}
    for file in files:
        for number, run in enumerate(run for value in _values(file) for run in _runs(value, None)):
            runs[str(run.get("id") or run.get("run_id") or f"{file}:{number}")] = run
    children: dict[str, list[str]] = {}
    for key in sorted(runs, key=lambda key: str(runs[key].get("start_time") or "")):
        children.setdefault(str(runs[key].get("parent_run_id") or ""), []).append(key)
    threads: dict[str, list[RecordedTurn]] = {}
    for key in children.get("", []):
        root = runs[key]
        if root.get("run_type", "chain") != "chain" or not root.get("inputs"):
            continue
        metadata = _at(root, "extra", "metadata") or root.get("custom_metadata") or root.get("metadata")
        turns = threads.setdefault(str(_at(metadata, "thread_id") or key), [])
        turn = _turn(root, [runs[one] for one in _descendants(key, runs, children)])
        if not _resumes(turn.input):
            turns.append(turn)
        elif turns:
            # Without runs of its own, a resumed turn's output repeats all that came before it.
            whole = key not in children
            turns[-1].said = turn.said if whole else [*turns[-1].said, *turn.said]
            turns[-1].results += turn.results
            turns[-1].failed = turn.failed
    if not any(threads.values()):
        raise UsageError(f"{path}: there is no trace of an agent's run here. {_HOW}")
    return [turns for turns in threads.values() if turns]


def _values(file: Path) -> list[Any]:
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{file}: the file is over {_MAX_BYTES // 10**6} MB. Export fewer traces.")
        raw = file.read_bytes()
    except OSError as error:
        raise UsageError(f"{file}: cannot read it ({error.strerror}). Check the path.") from None
    if raw.startswith(b"PAR1"):
        return _parquet_rows(file)
    text, values, at = decode(raw, file, None, []).strip(), [], 0
    try:
        while at < len(text):
            value, at = json.JSONDecoder().raw_decode(text, at)
            values.append(value)
            while text[at : at + 1].isspace():
                at += 1
    except (ValueError, RecursionError) as error:
        line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "it is nested too deeply")
        raise UsageError(f"{file}:{line}: this is not JSON ({cause}). {_HOW}") from None
    return values


def _parquet_rows(file: Path) -> list[Any]:
    from pyarrow import ArrowException, parquet

    try:
        rows = parquet.ParquetFile(file).read().to_pylist()
    except (ArrowException, OSError) as error:
        raise UsageError(f"{file}: this Parquet file is damaged ({error}). Export it again.") from None
    return [{name: parsed(value) for name, value in row.items()} for row in rows]


def parsed(value: Any) -> Any:
    """Text that holds a JSON object or list, as data."""
    try:
        return json.loads(value) if isinstance(value, str) and value.lstrip()[:1] in "{[" else value
    except (ValueError, RecursionError):
        return value


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _runs(value: Any, parent: Any) -> Iterator[Run]:
    if isinstance(value, dict) and ("inputs" in value or "run_type" in value):
        yield {**value, "parent_run_id": value.get("parent_run_id") or parent}
        yield from _runs(_listed(value.get("child_runs")), value.get("id"))
    else:
        for item in _listed(_at(value, "runs") or value):
            yield from _runs(item, parent)


def _descendants(key: str, runs: dict[str, Run], children: dict[str, list[str]]) -> Iterator[str]:
    """In order, and without what ran inside a tool: a stand-in skips that."""
    for child in children.get(key, []):
        yield child
        if runs[child].get("run_type") != "tool":
            yield from _descendants(child, runs, children)


def _resumes(given: Any) -> bool:
    given = given.get("input", given) if isinstance(given, dict) and len(given) == 1 else given
    is_command = (
        isinstance(given, dict)
        and "resume" in given
        and given.keys() <= {"resume", "goto", "graph", "update"}
    )
    return given is None or is_command or (isinstance(given, str) and given.startswith("Command("))


def _turn(root: Run, runs: list[Run]) -> RecordedTurn:
    failed = bool(root.get("error")) and "Interrupt" not in str(root["error"])
    turn = RecordedTurn(root["inputs"], failed=failed)
    for run in runs:
        if run.get("run_type") == "llm":
            choices = _listed(_at(run, "outputs", "generations"))
            first = [one for choice in choices[:1] for one in _listed(choice) or [choice]][:1]
            turn.said += [read_message(_at(one, "message") or ["ai", _at(one, "text")]) for one in first]
        elif run.get("run_type") == "tool" and isinstance(outputs := run.get("outputs"), dict):
            output = outputs.get("output", outputs)
            message = read_message(output)
            turn.results.append(
                (str(run.get("name")), parsed(message.text if message.role == "tool" else output))
            )
    history = [read_message(one) for one in _listed(_at(root, "outputs", "messages"))]
    start = max((number for number, one in enumerate(history) if one.role == "user"), default=-1)
    turn.said = turn.said or [one for one in history[start + 1 :] if one.role == "assistant"]
    turn.results += [(one.name, parsed(one.text)) for one in history[start + 1 :] if one.role == "tool"]
    return turn


def read_message(data: Any) -> RecordedMessage:
    """A message as LangChain serializes it, dumps it or takes it, or as OpenAI writes it."""
    if isinstance(data, list) and len(data) == 2:
        data = {"role": data[0], "content": data[1]}
    if not isinstance(data, dict):
        return RecordedMessage("user", str(data), [])
    fields = next(one for one in (data.get("kwargs"), data.get("data"), data) if isinstance(one, dict))
    kind = str(
        fields.get("role") or fields.get("type") or (_listed(data.get("id")) or [data.get("type")])[-1]
    )
    role = kind.removesuffix("Chunk").removesuffix("Message").lower()
    content = fields.get("content")
    blocks = (
        block if isinstance(block, str) else _at(block, "text") for block in _listed(content) or [content]
    )
    calls = [_at(call, "function") or call for call in _listed(fields.get("tool_calls"))]
    return RecordedMessage(
        _ROLES.get(role, role),
        "".join(block for block in blocks if isinstance(block, str)),
        [(str(_at(one, "name")), _at(one, "args") or parsed(_at(one, "arguments")) or {}) for one in calls],
        str(fields.get("name") or ""),
    )
