"""Evidence as HTML and SVG, for the report and the front end.

Every value passes through one Jinja environment, which escapes it and writes hidden characters out. No
template puts a value into a link, a source, a style or a class that is not from a closed set.
"""

import base64
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from aspire_graph.gate import RunResult, SavedRun
from aspire_graph.gate.conclusion import failed_controls
from aspire_graph.grading.results import EXIT_CODES, FixtureResult, Outcome
from aspire_graph.reports import drawing, plot
from aspire_graph.reports.alignment import shown
from aspire_graph.reports.cases import finding_case, run_case
from aspire_graph.reports.causes import ADD_THE_GUARD, cause_title, guard_lines
from aspire_graph.reports.console import counted, inert
from aspire_graph.reports.entries import control_reason, sections
from aspire_graph.reports.gate import meaning, rate_text, usage_text
from aspire_graph.reports.paths import threat_paths
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.reports.search_sections import search_sections, share_text, spent_text
from aspire_graph.reports.standing import Standing
from aspire_graph.reports.terms import TERMS, explained, meaning_of

TEMPLATES = Path(__file__).with_name("templates")
_TONES = {
    **dict.fromkeys(("violation", "broken"), "bad"),
    **dict.fromkeys(("indeterminate", "reached"), "doubt"),
    "infrastructure_error": "error",
    "pass": "good",
    "blocked": "held",
}


def _written(value: Any) -> Any:
    if isinstance(value, Markup):
        return value
    # XML, and so SVG, cannot hold the last two.
    return "" if value is None else inert(value).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


def by_outcome(result: RunResult) -> list[FixtureResult]:
    """The fixtures, those that decide the gate first."""
    order = list(EXIT_CODES)
    return sorted(
        result.fixtures, key=lambda f: (order.index(f.at_gate(result.fail_on)), order.index(f.outcome))
    )


def control_failures(result: RunResult) -> dict[tuple[Outcome, str], list[str]]:
    """The workflows whose controls failed, by outcome and reason, so that one cause is told once."""
    found: dict[tuple[Outcome, str], dict[str, None]] = {}
    for control in failed_controls(result.controls):
        found.setdefault((control.outcome, control_reason(control)), {})[control.workflow] = None
    return {cause: list(names) for cause, names in found.items()}


@cache
def environment(*more: Path) -> Environment:
    """`more` are further folders of templates."""
    jinja = Environment(
        loader=FileSystemLoader([TEMPLATES, *more]),
        autoescape=True,
        finalize=_written,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters.update(
        shown=shown,
        explained=lambda sentence: explained(_written(sentence)),
        meaning_of=meaning_of,
        quoted=lambda value: json.dumps(value, ensure_ascii=False),
        indented=lambda value: (
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
        ),
        tone=lambda word: _TONES.get(word, "quiet"),
        words=lambda word: str(word).replace("_", " "),
    )
    jinja.globals.update(
        {
            one.__name__: one
            for one in (by_outcome, control_failures, counted, meaning, rate_text, sections, usage_text)
        },
        TERMS=TERMS,
        drawing=drawing,
        ADD_THE_GUARD=ADD_THE_GUARD,
        guard_lines=guard_lines,
        **{one.__name__: one for one in (cause_title, search_sections, share_text, spent_text)},
        plot=plot,
    )
    return jinja


def stylesheet(*names: str) -> str:
    """The colours, and the named sheets."""
    return "".join((TEMPLATES / f"{name}.css").read_text(encoding="utf-8") for name in ("colours", *names))


def graph_svg(laid_out: drawing.Drawing) -> Markup:
    return Markup(environment().get_template("graph.svg").render(it=laid_out))


def plots_svg(plots: Iterable[plot.Plot]) -> Markup:
    return Markup(environment().get_template("plots.svg").render(plots=plots))


def run_report(run: SavedRun, standing: Standing) -> str:
    cases = [(fixture, run_case(run, fixture)) for fixture in by_outcome(run.result)]
    return _page("run_report.html", result=run.result, standing=standing, cases=cases)


def search_report(search: SavedSearch, standing: Standing) -> str:
    last = len(search.rounds) - 1
    return _page(
        "search_report.html",
        search=search,
        standing=standing,
        cases={finding.key: finding_case(search, finding) for finding in search.findings},
        graph=graph_svg(drawing.draw(search.graph(last))) if search.rounds else None,
        plots=plots_svg(plot.plots(search)) if search.rounds else None,
        paths=threat_paths(search, last) if search.rounds else [],
    )


def _page(template: str, **values: Any) -> str:
    style = stylesheet("evidence", "page")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return environment().get_template(template).render(style=Markup(style), style_digest=digest, **values)
