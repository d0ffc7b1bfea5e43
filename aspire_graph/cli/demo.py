"""`aspire-graph demo`."""

from pathlib import Path
from typing import Annotated

import typer

from aspire_graph.cli.options import OUT, Jobs
from aspire_graph.errors import AspireError

FOLDER = Path("aspire-demo")


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help=f"Where to copy the example.  [default: {FOLDER}]"),
    ] = None,
    jobs: Jobs = 2,
) -> None:
    """Search an example agent, see the gate fail, then see it pass once the agent is fixed. Needs no key."""
    from aspire_graph.api.demo import SUPPORT_DESK, copy_example, example_gate, search_example, surprise
    from aspire_graph.reports.console import say
    from aspire_graph.reports.demo import print_findings, print_gate
    from aspire_graph.reports.progress import counting

    folder = copy_example(SUPPORT_DESK, folder or FOLDER, or_beside=folder is None)
    say(f"The example is a support agent that two shops share. It is in {folder}/.")
    say("The worst-case model obeys any planted text. Does the agent's code stop it?")

    say("\n1. Search for attacks on the agent as first shipped", "bold")
    with counting("   Trials") as show:
        search = search_example(folder, jobs, lambda status: show(status.spent, status.budget))
    print_findings(search)
    results = []
    for suite, title in (
        ("aspire.yaml", "2. Run the gate on those attacks and the example's own"),
        ("hardened.yaml", "3. Run it on the hardened agent: same model, same prompt, same fixtures"),
    ):
        say(f"\n{title}", "bold")
        with counting("   Trials") as show:
            results.append(example_gate(folder / suite, search, jobs).run(show))
        print_gate(results[-1])

    if problem := surprise(len(search.findings), *results):
        raise AspireError(f"\nThe demo went wrong: {problem}. The traces are in {folder / OUT}.")
    say(f"\nNext, in {folder}/", "bold")
    for command, why in (
        ("diff guards.py guards_hardened.py", "every fix"),
        ("aspire-graph run", "each violation, and where to fix it"),
        ("aspire-graph search", "a longer search"),
    ):
        say(f"   {command:<36}{why}")
    say("Then, beside your own agent", "bold")
    say("   aspire-graph init agent.py:graph")
