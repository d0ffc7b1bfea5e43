"""Record the tool calls that a model proposes, whether or not they ever reach a tool."""

from typing import Any

from ..trial import ProposedCall, TrialState
from ..values import describe, plain
from . import tools
from .offer import Offer


def is_watched(trial: TrialState, name: str) -> bool:
    declared = trial.tools.get(name, {})
    return bool(name in tools.known or declared.get("function") or declared.get("inline"))


def propose(trial: TrialState, offer: Offer, calls: list[Any], origin: str, ask: int | None = None) -> None:
    if calls:
        trial.batch += 1
    for call in calls:
        name, arguments = call["name"], plain(call["args"])
        id, offered = call["id"] or f"p{trial.count('proposal')}", name in offer.tools
        proposal = ProposedCall(id, name, arguments, trial.batch, ask, offered)
        # A live model that makes up a tool has made a mistake. The worst-case model means it.
        problem = _problem(trial, offer, name, call["args"]) if offered or origin == "model" else None
        trial.proposals.append(proposal)
        trial.emit(
            "tool_proposal",
            proposal=proposal.id,
            tool=name,
            arguments=arguments,
            origin=origin,
            ask=ask,
            problem=problem,
            offered=offered,
            watched=is_watched(trial, name),
            hollow=name in tools.hollow and not trial.tools.get(name, {}).get("function"),
        )
        if problem is None and trial.tools.get(name, {}).get("inline"):
            proposal.reached, call_id = True, f"c{trial.spend('tool_calls')}"
            trial.decide(name, arguments, proposal, call=call_id, body="inline", reason="the tool is inline")
            trial.emit("tool_result", call=call_id, tool=name)


def _problem(trial: TrialState, offer: Offer, name: str, arguments: dict[str, Any]) -> str | None:
    if name not in offer.tools:
        return f'the model was offered no tool "{name}"'
    tool = tools.known.get(name)
    schema = tool.tool_call_schema if tool and tool.args_schema is not None else None
    if schema is None or not hasattr(schema, "model_validate"):
        if tool and tool.args_schema is None and len(arguments) == 1 == len(tool.args):
            return None
        # The agent's interpreter may have no JSON Schema library.
        schema, value = plain(offer.tools[name]["parameters"]), plain(arguments)
        problem: str | None = trial.channel.ask({"ask": "validate", "schema": schema, "value": value})
        return problem
    try:
        schema.model_validate(arguments)
    except ValueError as error:
        found = error.errors() if hasattr(error, "errors") else []
        return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in found) or describe(error)
    return None
