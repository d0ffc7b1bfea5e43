"""What `check` and `rank` print."""

from rich.table import Table
from rich.text import Text

from aspire_graph.gate.survey import Survey
from aspire_graph.reports.console import console, counted, errors, inert, print_remarks, say
from aspire_graph.reports.gate import STYLES, words
from aspire_graph.suite import Suite


def print_check(suite: Suite, found: Survey) -> None:
    print_remarks(found.warnings, found.notes)
    for control in found.controls:
        state = ("ok" if control.clean else words(control.outcome), STYLES[control.outcome])
        say(Text.assemble(state, f"  {control.workflow}: {inert(control.reason)}"))
    parts = ("tool", "rule", "workflow", "fixture")
    counts = ", ".join(counted(len(getattr(suite, f"{part}s")), part) for part in parts)
    say(f"{suite.path.name}: {counts}. Worst-case model, contained by {found.containment.replace('-', ' ')}.")


def print_rank(found: Survey) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading in ("Workflow", "Has", "Untrusted input", "Sensitive access", "Acts", "Approval"):
        table.add_column(heading, overflow="fold")
    for one in found.rankings:
        style = ("yellow" if one.approval else "bold red") if one.all_three else ""
        cells = [Text(inert("\n".join(names)) or "-") for names in (one.untrusted, one.sensitive, one.acts)]
        approval = "-" if not one.acts else "yes" if one.approval else "no"
        table.add_row(Text(one.workflow, "bold"), Text(f"{one.properties} of 3", style), *cells, approval)
    console.print(table)
    for one in found.rankings:
        console.print(Text.assemble(f"\n{one.workflow}", style="bold"))
        say(f"  {inert(one.advice)}")
        if one.test_first:
            say(f"  Test first: {inert(one.test_first)}")
    for control in (control for control in found.controls if not control.clean):
        reason = inert(control.reason)
        errors.print(f"The control of {control.workflow} failed, so its row may be incomplete: {reason}")
