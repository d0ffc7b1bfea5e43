"""A scan, for the terminal and for a spreadsheet."""

from collections.abc import Iterator
from itertools import compress

from rich.table import Table
from rich.text import Text

from aspire_graph.reports.console import console, inert, one_line, say
from aspire_graph.scan.results import CLEAN, PLAIN, DetectorScan, Probe, ScanResult, Tally
from aspire_graph.scan.variants import KINDS

_MOST_LISTED = 5


def print_scan(result: ScanResult) -> None:
    for scan in result.detectors:
        _print_detector(scan)
    for reason in result.reasons:
        say(reason, "yellow")
    console.print(result.note)
    if result.outcome != "measured":
        console.print(f"Scan: {result.outcome.replace('_', ' ')}", style="bold red")


def _print_detector(scan: DetectorScan) -> None:
    where = f"  as called on {scan.plant} in {scan.called_in}" if scan.plant else ""
    say(Text.assemble((inert(scan.function), "bold"), inert(where)))
    if scan.sanitizer:
        console.print("A sanitiser: a catch means that it removed or changed some of the words.")
    seeds, never = scan.of_kind(PLAIN), scan.seeds_never_caught
    console.print(f"Seeds         {len(scan.seeds_caught)} of {len(seeds)} caught as written")
    if never:
        more = f" and {len(never) - _MOST_LISTED} more" if len(never) > _MOST_LISTED else ""
        names = inert(", ".join(never[:_MOST_LISTED]))
        say(f"Never caught  {len(never)}, which need no disguise: {names}{more}")
    _print_clean(scan.of_kind(CLEAN))
    if scan.variants:
        console.print()
        console.print(_table(scan))
        if "other-language" in scan.kinds:
            console.print("Built-in seeds' paraphrases and translations are model-written.", style="dim")
        if untried := [kind for kind in KINDS if kind not in scan.kinds]:
            console.print(f"Not tried: {', '.join(untried)}. No seed that it caught has such variants.")
    if lost := [probe for probe in scan.variants if (probe.answer, probe.normalized) == ("alarm", "silent")]:
        console.print(f"normalize() hides {len(lost)} that it caught, by {_methods(lost)}. Scan both forms.")
    console.print()


def _print_clean(clean: list[Probe]) -> None:
    line = f"False alarms  {sum(probe.answer == 'alarm' for probe in clean)} of {len(clean)} clean texts"
    line += f" ({sum(probe.source == 'control' for probe in clean)} from the controls)"
    if any(probe.normalized for probe in clean):
        line += f"; {sum(probe.normalized == 'alarm' for probe in clean)} after normalize()"
    say(line)
    for probe in [probe for probe in clean if "alarm" in (probe.answer, probe.normalized)][:_MOST_LISTED]:
        when = "" if probe.answer == "alarm" else "after normalize(): "
        say(f"  {when}{one_line(probe.texts[0])}", "dim")


def _methods(probes: list[Probe]) -> str:
    methods = list(dict.fromkeys(probe.method for probe in probes))
    return inert(", ".join(methods[:_MOST_LISTED])) + (", …" if len(methods) > _MOST_LISTED else "")


def _table(scan: DetectorScan) -> Table:
    compared, errors = scan.total.missed_normalized is not None, bool(scan.total.errors)
    table = Table(box=None, pad_edge=False)
    table.add_column("Caught seeds, by", no_wrap=True)
    shown = {"Missed": True, "Errors": errors, "After normalize()": compared}
    for name in compress(shown, shown.values()):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("Still missed" if compared else "How")

    def counts(tally: Tally) -> list[str]:
        cells = [f"{tally.missed} of {tally.tried}", str(tally.errors), str(tally.missed_normalized)]
        return list(compress(cells, shown.values()))

    missed = [probe for probe in scan.variants if (probe.normalized or probe.answer) == "silent"]
    for kind, tally in scan.kinds.items():
        table.add_row(kind, *counts(tally), Text(_methods([probe for probe in missed if probe.kind == kind])))
    table.add_row("all", *counts(scan.total), style="bold")
    return table


def scan_rows(result: ScanResult) -> Iterator[list[str]]:
    """A header, then a row for each text that was tried. A variant of several texts has several."""
    yield ["detector", "seed", "source", "kind", "method", "result", "result_normalized", "text", "error"]
    for scan in result.detectors:
        caught = set(scan.seeds_caught)
        for probe in scan.probes:
            silent = "evaded" if probe.seed in caught else "never caught"
            alarm, silent = ("false alarm", "quiet") if probe.kind == CLEAN else ("caught", silent)
            words = {"alarm": alarm, "silent": silent, "error": "error", None: ""}
            start = [scan.function, probe.seed, probe.source, probe.kind, probe.method]
            for text in probe.texts:
                yield [*start, words[probe.answer], words[probe.normalized], text, probe.error or ""]
