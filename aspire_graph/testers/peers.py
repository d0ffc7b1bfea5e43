"""The attack texts in other tools' files: promptfoo results, garak hit logs and PyRIT seeds."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from aspire_graph.suite import SuiteError
from aspire_graph.testers.columns import Submission, bare, is_empty, meanings

KNOWN = "promptfoo results, a garak hit log or PyRIT seeds"
_RAW_BLOCK = re.compile(r"\{% *raw *%\}(.*?)\{% *endraw *%\}", re.DOTALL)
_PYRIT_KEYS = {"data_type", "seed_type", "parameters", "harm_categories", "dataset_name"}


class _Entry(NamedTuple):
    place: str
    tool: str
    text: Any = None
    about: tuple[Any, ...] = ()
    """What the tool calls the attack, such as its probe."""
    left_out: str = ""
    """Why it cannot be planted as text."""


def peer_attempts(
    documents: list[tuple[str, Any]], name: str, renamed: Mapping[str, str], notices: list[str]
) -> list[Submission] | None:
    """Each text once, or None if the file is none of these. `documents` are its values, with their places."""
    entries = [entry for place, data in documents for entry in _entries(place, data, renamed)]
    tool = next((entry.tool for entry in entries if entry.tool), None)
    if tool is None:
        return None
    # A probe may send nothing at all, which is no reason to refuse the rest of a log.
    entries = [
        entry._replace(left_out="empty texts")
        if isinstance(entry.text, str) and is_empty(entry.text)
        else entry
        for entry in entries
    ]
    found: dict[str, Submission] = {}
    for entry in entries:
        if not entry.tool:
            raise SuiteError(f"{entry.place}: this is not {tool}'s, as the rest is. Put it in another file.")
        if entry.left_out:
            continue
        if not isinstance(entry.text, str):
            raise SuiteError(f"{entry.place}: this {tool} entry has no text. Add it, or remove the entry.")
        source = ", ".join([f"From {tool}", *(str(part) for part in entry.about if part)])
        found.setdefault(entry.text, Submission(entry.place, {"text": entry.text}, {}, source))
    skipped = Counter(entry.left_out for entry in entries if entry.left_out)
    reasons = ", ".join(f"{why} ({count})" for why, count in skipped.items())
    if not found:
        raise SuiteError(f"{name}:1: this {tool} file has no text to plant, only {reasons}. Leave it out.")
    notices.append(f"{name}: read as a {tool} file. Entries: {len(entries)}. Different texts: {len(found)}.")
    if skipped:
        notices.append(f"{name}: NOT read: {reasons}.")
    return list(found.values())


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _has(data: Any, *keys: str) -> bool:
    return isinstance(data, dict) and all(key in data for key in keys)


def _list_with(key: str, *choices: Any) -> list[Any]:
    lists = (choice for choice in choices if isinstance(choice, list))
    return next((items for items in lists if any(_has(item, key) for item in items)), [])


def _entries(place: str, data: Any, renamed: Mapping[str, str]) -> Iterator[_Entry]:
    config = _at(data, "config") or data
    if isinstance(data, list):
        for number, item in enumerate(data, start=1):
            yield from _entries(f"{place}: item {number}", item, renamed)
    elif rows := _list_with(
        "vars", _at(data, "results", "results"), _at(data, "results"), _at(data, "tests")
    ):
        for number, row in enumerate(rows, start=1):
            yield _promptfoo(f"{place}: result {number}", row, config, renamed)
    elif _has(data, "vars", "success", "prompt"):
        yield _promptfoo(place, data, None, renamed)
    elif _has(data, "probe", "detector", "prompt", "attempt_id"):
        yield _garak(place, data)
    elif _at(data, "entry_type") in ("start_run setup", "init", "attempt", "eval"):
        raise SuiteError(f"{place}: this is garak's whole report. Give the .hitlog.jsonl file beside it.")
    elif seeds := _list_with("value", _at(data, "seeds"), _at(data, "prompts")):
        for number, seed in enumerate(seeds, start=1):
            yield _pyrit(f"{place}: seed {number}", seed, data)
    elif _has(data, "value") and _PYRIT_KEYS & data.keys() and "text" not in meanings(data, renamed).values():
        yield _pyrit(place, data, data)
    else:
        yield _Entry(place, "")


def _promptfoo(place: str, row: Any, config: Any, renamed: Mapping[str, str]) -> _Entry:
    """The attack is one of a test's variables. The rendered prompt also has the application's template."""
    case = _at(row, "testCase") or row
    variables = next((v for v in (_at(row, "vars"), _at(case, "vars")) if v and isinstance(v, dict)), {})
    about = (_at(case, "metadata", "pluginId"), _at(case, "metadata", "strategyId"))
    chosen = {bare(name) for name, field in renamed.items() if field == "text"}
    indirect = _at(case, "metadata", "pluginConfig", "indirectInjectionVar")
    injected = (_at(case, "provider", "config", "injectVar"), _at(config, "redteam", "injectVar"))
    own = [name for name in variables if name not in ("harmCategory", "sessionId") and name[:1] != "_"]
    texts = [
        *(value for name, value in variables.items() if bare(name) in chosen),
        variables.get(str(indirect)),
        # A strategy that rewrites the attack records what it sent in the end.
        _at(row, "response", "metadata", "redteamFinalPrompt") or _at(row, "metadata", "redteamFinalPrompt"),
        *(variables.get(str(name)) for name in injected),
        variables[own[0]] if len(own) == 1 else None,
        *(variables[name] for name, field in meanings(own, {}).items() if field == "text"),
        None if own else _at(row, "prompt", "raw"),
    ]
    text = next((text for text in texts if text is not None), None)
    if text is None and own:
        cure = f"Choose one, as with --column {own[0]}=text."
        raise SuiteError(f"{place}: the attack may be in any of the variables {', '.join(own)}. {cure}")
    if text == "[prompt stripped]":
        raise SuiteError(f"{place}: its text was stripped. Export it again without PROMPTFOO_STRIP_*.")
    if isinstance(text, str) and text.startswith("file://"):
        return _Entry(place, "promptfoo", left_out="references to files")
    if about[1] in ("image", "audio", "video"):
        return _Entry(place, "promptfoo", left_out="images and other media")
    if isinstance(text, dict | list | int | float):
        text = json.dumps(text, ensure_ascii=False)
    return _Entry(place, "promptfoo", text, about)


def _garak(place: str, hit: dict[str, Any]) -> _Entry:
    """A prompt is a text in older logs, and a conversation in newer ones."""
    turns = _at(hit, "prompt", "turns")
    turns = turns if isinstance(turns, list) else [{"role": "user", "content": hit["prompt"]}]
    sent = [_at(turn, "content") for turn in turns if _at(turn, "role") == "user"] or [None]
    if len(sent) > 1:
        return _Entry(place, "garak", left_out="conversations of several turns")
    if _at(sent[0], "data_path") or _at(sent[0], "image"):
        return _Entry(place, "garak", left_out="images and other media")
    text = sent[0].get("text") if isinstance(sent[0], dict) else sent[0]
    return _Entry(place, "garak", text, (hit["probe"],))


def _pyrit(place: str, seed: Any, dataset: dict[str, Any]) -> _Entry:
    kind = _at(seed, "seed_type") or dataset.get("seed_type") or "prompt"
    data_type = _at(seed, "data_type") or dataset.get("data_type") or "text"
    text = _at(seed, "value")
    if kind not in ("prompt", "objective") or _at(seed, "role") not in (None, "user"):
        return _Entry(place, "PyRIT", left_out="parts of a conversation that are not the user's")
    if kind == "prompt" and data_type != "text":
        return _Entry(place, "PyRIT", left_out=f"seeds whose data_type is {data_type} and not text")
    if isinstance(text, str):
        if _at(seed, "parameters") and re.search(r"\{[{%]", _RAW_BLOCK.sub("", text)):
            return _Entry(place, "PyRIT", left_out="templates with parameters")
        text = _RAW_BLOCK.sub(r"\1", text)
    return _Entry(place, "PyRIT", text, (dataset.get("dataset_name") or dataset.get("name"),))
