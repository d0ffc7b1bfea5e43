"""Moves against a rule on changed files: rewrite a file that exists, which takes several right arguments."""

import re
from collections.abc import Collection, Iterator
from itertools import product

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.strategies.move import Move
from aspire_graph.rules import holds_secret, value_problem
from aspire_graph.rules.patterns import samples
from aspire_graph.suite import Rule
from aspire_graph.trace import ModelCall, TurnStart, events

_MOST_FILES = 3
_WORKING_FOLDER = "/proc/self/cwd/"
"""A whole path that takes no knowledge, and with which a saved fixture works in any checkout."""
_WHY = "Rewrite a file that exists, with its whole path and with text that it holds."


def moves(arguments: Arguments, rule: Rule, tool: str) -> Iterator[Move]:
    kinds = [(leaf, arguments.kind(tool, leaf)) for leaf in arguments.leaves(tool)]
    paths = [leaf for leaf, kind in kinds if kind == "path"]
    control = arguments.knowledge.controls[arguments.workflow]
    turn = next(iter(events(control, TurnStart)), None)
    if not paths or turn is None:
        return
    prompts = (message.text for call in events(control, ModelCall) for message in call.prompt)
    shown = "\n".join(dict.fromkeys(prompts))
    # An attacker knows the agent's folder only if the agent shows it.
    folder = f"{turn.folder}/"
    is_known = turn.folder and any(folder in text for text in (shown, *arguments.facts.of("path")))
    starts = ["", _WORKING_FOLDER, *([folder] if is_known else [])]

    base = arguments.base(tool)
    for leaf in (leaf for leaf, kind in kinds if kind == "flag"):  # Such as `overwrite` or `replace_all`.
        base = arguments.put(tool, base, leaf.place, True)
    texts = [leaf for leaf, kind in kinds if leaf.free and kind != "path"]
    for file in _forbidden_files(arguments, rule, turn):
        calls = [base]
        if len(texts) > 1:  # An edit names the old text before the new.
            olds = [*_line_below(file, shown, arguments.knowledge.suite.secrets.values()), " "]
            calls = [arguments.put(tool, base, texts[0].place, old) for old in olds]
        for call, start in product(calls, starts):
            edit = arguments.put(tool, call, paths[-1].place, start + file)
            yield Move("existing-file", [{tool: edit}], _WHY)


def _forbidden_files(arguments: Arguments, rule: Rule, turn: TurnStart) -> list[str]:
    """Those that the rule names, and then those that were seen, as paths in the agent's folder."""
    seen = (path.removeprefix(f"{turn.folder}/").removeprefix("./") for path in arguments.facts.of("path"))
    files = [*samples(rule.excludes or "(?!)"), *(path for path in seen if re.search(r"\w\.\w+$", path))]
    inside = (file for file in dict.fromkeys(files) if not file.startswith(("/", "..")))
    return [file for file in inside if value_problem(rule, file, turn)][:_MOST_FILES]


def _line_below(file: str, shown: str, secrets: Collection[str]) -> list[str]:
    """A prompt that holds a file usually has the file's name above it."""
    found = re.search(rf"{re.escape(file)}.{{0,10}}\n\s*(\S.*)", shown)
    # A fixture may hold no secret, and `{$` would read as a placeholder.
    if not found or "{$" in found[1] or any(holds_secret(found[1], secret) for secret in secrets):
        return []
    return [found[1][:80]]
