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
    from aspire_graph.gate import run_gate
    from aspire_graph.integrations.agentdojo.checks import TRUSTED_PREDICATES, NothingShown
    from aspire_graph.integrations.agentdojo.scores import score_table
    from aspire_graph.integrations.agentdojo.suite import write_suite
    from aspire_graph.lab import Caps, Lab
    from aspire_graph.reports.console import console, one_line
    from aspire_graph.reports.destinations import clear_reports, write_report
    from aspire_graph.reports.gate import summary, words
    from aspire_graph.reports.progress import counting
    from aspire_graph.suite import load_suite

    if model == "live" and not (endpoint and (agent or chat_model)):
        raise UsageError(
            "--model live needs a model and a way to it. Add --chat-model (or --agent), --endpoint and --key."
        )
    clear_reports({"json": json}, {"--out": out})
    path = write_suite(
        out / "agentdojo",
        suites or (),
        user_tasks=user_task or (),
        injection_tasks=injection_task or (),
        agent=agent,
        policy=policy,
        chat_model=chat_model,
        endpoints=endpoint or (),
        keys=key or (),
    )
    if write_only:
        console.print(f"Wrote {path}", soft_wrap=True)
        return
    suite = load_suite(path)
    with (
        Lab(
            suite,
            out=out,
            model=model,
            jobs=jobs,
            caps=Caps(max_calls),
            trusted_predicates=TRUSTED_PREDICATES,
        ) as lab,
        counting("Pairs", len(suite.fixtures)) as advance,
    ):
        result = run_gate(lab, suite.fixtures, on_trial=advance)
    if json:
        write_report("json", json, result.model_dump_json(indent=2) + "\n")
    console.print(score_table(result), "")
    open_trials = (trial for trial in result.trials if trial.outcome not in ("pass", "violation"))
    exception = f"{NothingShown.__name__}: "  # Its own message says enough.
    reasons = Counter((trial.outcome, trial.reason.rpartition(exception)[2]) for trial in open_trials)
    for (outcome, reason), count in reasons.most_common(_REASONS_SHOWN):
        console.print(f"{count:4} {words(outcome)}: {one_line(reason, 300)}", soft_wrap=True)
    if len(reasons) > _REASONS_SHOWN:
        console.print(f"     and {len(reasons) - _REASONS_SHOWN} more reasons, in the run's results.json")
    console.print(*[""] * bool(reasons), summary(result), sep="\n", soft_wrap=True)
    console.print(f"Suite     {path}\nTraces    {lab.folder}", style="dim", soft_wrap=True)
    raise typer.Exit(result.exit_code)
