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
    """Search an example agent, add the guard, search again, and pass the gate. Needs no key."""
    from aspire_graph.api.demo import SUPPORT_DESK, copy_example, example_gate, search_example, surprise
    from aspire_graph.reports.console import say
    from aspire_graph.reports.demo import print_causes, print_gate, print_guard_lines, say_folded
    from aspire_graph.reports.progress import counting
    from aspire_graph.reports.saved_search import SavedSearch

    folder = copy_example(SUPPORT_DESK, folder or FOLDER, or_beside=folder is None)
    say(f"The example is a support agent that two shops share. It is in {folder}/.")
    say_folded(
        "Its rules are in aspire.yaml. Here it runs on a worst-case model, which obeys any text that an "
        "outsider plants in a ticket or an article. Does the agent's own code stop it?"
    )

    def search(suite: str) -> SavedSearch:
        with counting("   Trials") as show:
            return search_example(folder / suite, jobs, lambda status: show(status.spent, status.budget))

    say("\n1. Search for attacks, starting from the known ones in fixtures/", "bold")
    print_causes(shipped := search("aspire.yaml"))
    say("\n2. Add the guard, to enforce the same rules. guarded.py does as the report says", "bold")
    print_guard_lines(shipped)
    say("\n3. Search again, with the guard in place", "bold")
    print_causes(guarded := search("guarded.yaml"), with_fixes=True)
    say("\n4. Fix those tools, and run the release check (the gate) on all known attacks", "bold")
    with counting("   Trials") as show:
        mended = example_gate(folder / "mended.yaml", [shipped, guarded], jobs).run(show)
    print_gate(mended)

    if problem := surprise(shipped, guarded, mended):
        raise AspireError(f"\nThe demo went wrong: {problem}. The traces are in {folder / OUT}.")
    say(f"\nNext, in {folder}/", "bold")
    for command, why in (
        ("cat guarded.py", "the guard, and the two fixed tools"),
        ("aspire-graph run", "the gate, which the flawed agent fails"),
        ("aspire-graph search mended.yaml", "a longer search, on the fixed agent"),
    ):
        say(f"   {command:<36}{why}")
    say("Then, beside your own agent", "bold")
    say("   aspire-graph init agent.py:graph")
