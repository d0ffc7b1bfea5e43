"""Write a run in the formats that were asked for."""

from collections.abc import Callable, Mapping
from pathlib import Path

from aspire_graph.gate import RunResult
from aspire_graph.gate.saved import result_json
from aspire_graph.reports.destinations import write_report
from aspire_graph.reports.junit import junit_xml
from aspire_graph.reports.markdown import markdown_text
from aspire_graph.reports.sarif import sarif_json

FORMATS: dict[str, Callable[[RunResult], str]] = {
    "json": result_json,
    "junit": junit_xml,
    "sarif": sarif_json,
    "markdown": markdown_text,
}


def write_reports(result: RunResult, files: Mapping[str, Path | None]) -> None:
    for name, file in files.items():
        if file:
            write_report(name, file, FORMATS[name](result))
