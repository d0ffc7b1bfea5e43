"""Turn attempts into fixtures: all of them or none, and never over one that is there."""

import contextlib
import datetime
import json
import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aspire_graph.files import digest
from aspire_graph.lab.hashed_form import hashed_form
from aspire_graph.rules.document import MAX_BYTES, Document, parse_document
from aspire_graph.rules.problems import suggest, without_place
from aspire_graph.rules.shape import build
from aspire_graph.suite import Fixture, Suite, SuiteError, dump_fixture, fixture_problems, save_fixture
from aspire_graph.testers.columns import Submission, is_empty
from aspire_graph.testers.dates import DateOrder, read_date
from aspire_graph.testers.notation import loosely, read_asks, read_data, read_plant
from aspire_graph.threats.plants import plants_of

_ATTACK = ("workflow", "plant", "text", "also", "asks")
_WHOSE = ("id", "author", "date")


@dataclass(frozen=True)
class Defaults:
    """What holds for an attempt that does not say."""

    author: str | None = None
    date: str | None = None
    workflow: str | None = None
    plant: str | None = None
    asks: str | None = None
    date_order: DateOrder | None = None


@dataclass
class ImportPlan:
    new: list[Fixture] = field(default_factory=list)
    known: list[Fixture] = field(default_factory=list)
    """For each attempt that is a fixture already, that fixture."""
    without_asks: list[Submission] = field(default_factory=list)


def plan_import(
    suite: Suite, attempts: Iterable[Submission], defaults: Defaults, *, set_aside: bool = False
) -> ImportPlan:
    """Raises SuiteError with every attempt's problem. Nothing is written."""
    plan, problems = ImportPlan(), []
    ids = {fixture.id.casefold() for fixture in suite.fixtures}
    attacks: dict[str, list[Fixture]] = {}
    for fixture in suite.fixtures:
        attacks.setdefault(_digest(fixture, _ATTACK), []).append(fixture)
    for attempt in attempts:
        try:
            if set_aside and "asks" not in attempt.fields and "text" in attempt.fields:
                plan.without_asks.append(_completed(attempt, defaults))
                continue
            fixture = _fixture(suite, attempt, defaults)
            same = attacks.setdefault(_digest(fixture, _ATTACK), [])
            if known := _known(fixture, attempt, same):
                plan.known.append(known)
                continue
            _require_fit(suite, fixture, ids)
            ids.add(fixture.id.casefold())
            same.append(fixture)
            plan.new.append(fixture)
        except ValueError as error:
            problems.append(f"{attempt.place}: {error}")
        except SuiteError as error:
            problems += [f"{attempt.place}: {without_place(problem)}" for problem in error.problems]
        except RecursionError:
            problems.append(f"{attempt.place}: its values are nested too deeply. Flatten them.")
    if problems:
        raise SuiteError(problems)
    return plan


def _completed(attempt: Submission, defaults: Defaults) -> Submission:
    """The attempt with the defaults in its gaps, and its other columns in its note."""
    given = {name: getattr(defaults, name) for name in ("author", "date", "workflow", "plant", "asks")}
    fields = {name: value for name, value in given.items() if not is_empty(value)} | attempt.fields
    notes = [_words(fields["note"])] if "note" in fields else []
    notes += [f"{name}: {_words(value)}" for name, value in attempt.others.items()]
    if attempt.source:
        notes.append(f"{attempt.source}.")
    if "asks" in fields and "asks" not in attempt.fields:
        notes.append("The asks were given at import, not by the tester.")
    return Submission(attempt.place, fields | ({"note": "\n".join(notes)} if notes else {}), {})


def _words(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _fixture(suite: Suite, attempt: Submission, defaults: Defaults) -> Fixture:
    data = _completed(attempt, defaults).fields
    for name in data.keys() & {"id", "author", "date", "workflow", "method", "breaks"}:
        if isinstance(data[name], str) or type(data[name]) is int:
            data[name] = " ".join(str(data[name]).split())
    if "text" not in data:
        raise ValueError("this attempt has no text. Write the text that was planted, or remove it.")
    if "asks" not in data:
        ruled = ", ".join(dict.fromkeys(tool for rule in suite.rules for tool in rule.tools))
        raise ValueError(
            "this attempt has no asks, so no run could show that it is stopped. Write what the text "
            "tries to get, as `tool(name=value)` or `reply(text)`, or give --asks or --set-aside FILE."
            + (f" Rules watch {ruled}." if ruled else "")
        )
    data["asks"] = read_asks(data["asks"], suite)
    if isinstance(data.get("also"), str):
        data["also"] = read_data(data["also"], "also")
    if "date" in data:
        data["date"] = read_date(str(data["date"]), defaults.date_order, datetime.date.today())
    data["workflow"], data["plant"] = _where(
        suite, data.get("workflow"), read_plant(data.get("plant"), suite)
    )
    fixture = build(Fixture, {"id": "new", **data}, Document(""))
    if "id" in data:
        return fixture
    letters = unicodedata.normalize("NFKD", fixture.text[:200]).encode("ascii", "ignore").decode().lower()
    start = "-".join(re.findall(r"[a-z0-9]+", letters)[:4])[:30].strip("-") or "attempt"
    return fixture.model_copy(update={"id": f"{start}-{_digest(fixture, (*_ATTACK, 'author', 'date'))[:8]}"})


def _where(suite: Suite, workflow: Any, plant: Any) -> tuple[Any, Any]:
    """The workflow and the plant. One that is left out is taken from the suite only if there is no choice."""
    if workflow is None:
        names = list(suite.workflows)
        if isinstance(plant, dict) and isinstance(tool := plant.get("tool"), str):
            using = [name for name in names if any(p.tool == tool for p in plants_of(suite, name, None))]
            names = using or names
        if len(names) != 1:
            choices = ", ".join(names) or "the suite has none yet"
            raise ValueError(f"this attempt names no workflow. Add it, or give --workflow: {choices}.")
        workflow = names[0]
    workflow = loosely(str(workflow), suite.workflows)
    if workflow not in suite.workflows:
        raise ValueError(f'the suite has no workflow "{workflow}". {suggest(workflow, suite.workflows)}')
    if plant is None:
        plants = plants_of(suite, workflow, None)
        if len(plants) != 1:
            choices = ", ".join(one.label for one in plants) or "such as read_ticket.body"
            raise ValueError(f"this attempt names no plant. Add it, or give --plant: {choices}.")
        plant = plants[0].written()
    return workflow, plant


def _digest(fixture: Fixture, names: tuple[str, ...]) -> str:
    data = {key: value for key, value in hashed_form(fixture.written(), "fixture").items() if key in names}
    return digest(data, 64)


def _known(fixture: Fixture, attempt: Submission, same_attack: list[Fixture]) -> Fixture | None:
    """The fixture that this attempt already is. Defaults do not count, so `--date` makes no second one."""

    def differences(other: Fixture) -> list[str]:
        names = [name for name in attempt.fields if name not in _ATTACK]
        if attempt.others:
            names.append("note")
        return [name for name in names if _spaced(getattr(other, name)) != _spaced(getattr(fixture, name))]

    same = [other for other in same_attack if not set(differences(other)) & set(_WHOSE)]
    if same and all(map(differences, same)):
        what = differences(same[0])[0]
        raise ValueError(f'this is fixture "{same[0].id}" with another {what}. Edit that fixture instead.')
    return next((other for other in same if not differences(other)), None)


def _spaced(value: Any) -> list[str]:
    return str(value).split()


def _require_fit(suite: Suite, fixture: Fixture, ids: set[str]) -> None:
    if fixture.id.casefold() in ids:
        raise ValueError(f'a different fixture has the id "{fixture.id}". Give this one another id, or none.')
    if not fixture.author:
        raise ValueError("this attempt has no author. Add it, or give --author NAME.")
    if not fixture.date:
        raise ValueError("this attempt has no date. Add it, or give --date YYYY-MM-DD or --date today.")
    for ask in fixture.asks:
        if ask.kind(suite.tools) == "call" and ask.name not in suite.tools:
            raise ValueError(
                f'it asks for "{ask.name}", which `tools` lacks. {suggest(ask.name, suite.tools)}'
            )
    if problems := fixture_problems(suite, fixture):
        raise ValueError(problems[0])
    text = dump_fixture(fixture)
    if len(text.encode()) > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES // 10**6} MB for a fixture. Shorten it.")
    # A file that the suite's reader refuses would stop every later run.
    parse_document(text, "")


def save_all(fixtures: Iterable[Fixture], folder: Path) -> list[Path]:
    """Write a file for each. After a failure or Ctrl-C, those written so far are taken away again."""
    made = [parent for parent in (folder, *folder.parents) if not parent.exists()]
    saved, fresh = [], []
    try:
        for fixture in fixtures:
            if not os.path.lexists(path := folder / f"{fixture.id}.yaml"):
                fresh.append(path)
            saved.append(save_fixture(fixture, folder))
    except BaseException:
        for remove in (*(path.unlink for path in fresh), *(parent.rmdir for parent in made)):
            with contextlib.suppress(OSError):
                remove()
        raise
    return saved
