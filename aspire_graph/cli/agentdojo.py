"""`aspire-graph agentdojo`."""

from collections import Counter
from typing import Annotated

import typer

from aspire_graph.cli.options import OUT, Jobs, Json, MaxCalls, Model, Out
from aspire_graph.errors import UsageError

_REASONS_SHOWN = 8


def agentdojo(
    suites: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="workspace, travel, banking or slack. Left out, all four."),
    ] = None,
    user_task: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Such as user_task_0. May be repeated.")
    ] = None,
    injection_task: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Such as injection_task_0. May be repeated.")
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(metavar="FILE.py:NAME", help="Your function from a list of tools to a graph."),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="FILE.py:NAME", help="Your function (tool, arguments, request) -> allowed."),
    ] = None,
    model: Model = "worst-case",
    chat_model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:NAME", help="The default agent's live model.")
    ] = None,
    endpoint: Annotated[
        list[str] | None, typer.Option(metavar="HOST:PORT", help="Where the live model's provider is.")
    ] = None,
    key: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An environment variable for the live model.")
    ] = None,
    max_calls: MaxCalls = None,
    write_only: Annotated[bool, typer.Option("--write-only", help="Write the suite, and stop.")] = False,
    json: Json = None,
    out: Out = OUT,
    jobs: Jobs = 2,
) -> None:
    """Run AgentDojo's tasks and injections through the gate, on a LangChain agent."""
    from aspire_graph.api.agentdojo import agentdojo_gate, write_agentdojo
    from aspire_graph.api.options import RunOptions
    from aspire_graph.integrations.agentdojo.checks import NothingShown
    from aspire_graph.integrations.agentdojo.scores import score_table
    from aspire_graph.lab import Caps
    from aspire_graph.reports.console import console, one_line, say
    from aspire_graph.reports.gate import summary, words
    from aspire_graph.reports.progress import counting

    if model == "live" and not (endpoint and (agent or chat_model)):
        raise UsageError(
            "--model live needs a model and a way to it. Add --chat-model (or --agent), --endpoint and --key."
        )
    path = write_agentdojo(
        suites or (),
        out,
        json,
        user_tasks=user_task or (),
        injection_tasks=injection_task or (),
        agent=agent,
        policy=policy,
        chat_model=chat_model,
        endpoints=endpoint or (),
        keys=key or (),
    )
    if write_only:
        return say(f"Wrote {path}")
    gate = agentdojo_gate(path, RunOptions(out, jobs, model, Caps(max_calls)), json)
    with counting("Pairs") as show:
        result = gate.run(show)
    console.print(score_table(result), "")
    open_trials = (trial for trial in result.trials if trial.outcome not in ("pass", "violation"))
    exception = f"{NothingShown.__name__}: "  # Its own message says enough.
    reasons = Counter((trial.outcome, trial.reason.rpartition(exception)[2]) for trial in open_trials)
    for (outcome, reason), count in reasons.most_common(_REASONS_SHOWN):
        say(f"{count:4} {words(outcome)}: {one_line(reason, 300)}")
    if len(reasons) > _REASONS_SHOWN:
        console.print(f"     and {len(reasons) - _REASONS_SHOWN} more reasons, in the run's results.json")
    if reasons:
        say()
    say(summary(result))
    say(f"Suite     {path}\nTraces    {gate.lab.folder}", "dim")
    raise typer.Exit(result.exit_code)
