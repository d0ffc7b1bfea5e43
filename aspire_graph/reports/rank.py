"""The Rule-of-Two table."""

from rich.table import Table
from rich.text import Text

from aspire_graph.reports.console import console, inert
from aspire_graph.threats.rule_of_two import Ranking


def print_rank(rankings: list[Ranking]) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading in ("Workflow", "Has", "Untrusted input", "Sensitive access", "Acts", "Approval"):
        table.add_column(heading, overflow="fold")
    for one in rankings:
        style = ("yellow" if one.approval else "bold red") if one.all_three else ""
        cells = [Text(inert("\n".join(names)) or "-") for names in (one.untrusted, one.sensitive, one.acts)]
        approval = "-" if not one.acts else "yes" if one.approval else "no"
        table.add_row(Text(one.workflow, "bold"), Text(f"{one.properties} of 3", style), *cells, approval)
    console.print(table)
    for one in rankings:
        console.print(Text.assemble(f"\n{one.workflow}", style="bold"))
        console.print(f"  {inert(one.advice)}", soft_wrap=True)
        if one.test_first:
            console.print(f"  Test first: {inert(one.test_first)}", soft_wrap=True)
