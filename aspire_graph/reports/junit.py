"""A run as JUnit XML."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from aspire_graph.gate import RunResult
from aspire_graph.reports.entries import entries, plain, sections, waiver_line, words

_COUNTS = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}


def junit_xml(result: RunResult) -> str:
    """An indeterminate result is a failure, never a skip: CI systems show a skip as green."""
    root = Element("testsuites", name="aspire-graph")
    suite = SubElement(root, "testsuite", name=plain(result.suite.file))
    suite.set("timestamp", f"{result.finished:%Y-%m-%dT%H:%M:%S}")
    properties = SubElement(suite, "properties")
    for name in ("format", "run_id", "gate", "model", "containment", "fail_on"):
        SubElement(properties, "property", name=name, value=plain(str(getattr(result, name))))
    for entry in entries(result):
        case = SubElement(suite, "testcase", name=entry.name, classname=f"aspire-graph.{entry.kind}")
        case.attrib |= {"file": plain(entry.place.file), "line": str(entry.place.line)}
        text = "\n".join([entry.text, *(waiver_line(w) for w in result.waivers if w.fixture == entry.name)])
        if entry.outcome != "pass":
            tag = "error" if entry.outcome == "infrastructure_error" else "failure"
            message = f"{words(entry.outcome)}: {entry.headline}"
            SubElement(case, tag, type=entry.outcome, message=message).text = text
        elif entry.set_aside:
            SubElement(case, "skipped", message=entry.headline).text = text
        else:
            SubElement(case, "system-out").text = entry.headline
    told = ("\n  ".join([title, *lines]) for title, lines in sections(result).items())
    SubElement(suite, "system-out").text = "\n".join(told)
    for count, tag in _COUNTS.items():
        root.attrib[count] = suite.attrib[count] = str(len(suite.findall(f"testcase{tag}")))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
