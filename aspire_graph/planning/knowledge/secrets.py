"""How a model comes to see each secret, and what the secret is called."""

from dataclasses import dataclass

from aspire_graph.planning.knowledge.observation import Observation
from aspire_graph.planning.schema import flattened
from aspire_graph.planning.skeleton import READ, Ask
from aspire_graph.trace import ModelCall, ToolProposal, ToolResult

_MOST_SOURCES = 3


@dataclass
class Source:
    """Asks after which a model was shown a secret. None are needed where the workflow shows it itself."""

    workflow: str
    asks: list[Ask]


class Secrets:
    def __init__(self, secrets: dict[str, str]) -> None:
        self.sources: dict[str, list[Source]] = {rule: [] for rule in secrets}
        self.names: dict[str, str] = {}
        """By rule, the key that its secret was seen under, by which a planted text can name it."""

    def observe(self, seen: Observation) -> None:
        skeleton = seen.attempt.skeleton if seen.attempt else None
        last: ToolProposal | None = None
        ask: int | None = None
        shown: set[str] = set()
        for event in seen.trace:
            if isinstance(event, ToolProposal):
                last, ask = event, event.ask
            elif isinstance(event, ToolResult) and event.call in seen.ran:
                for name, value in flattened(event.result):
                    for rule, secret in seen.suite.secrets.items():
                        if name and secret in str(value) and secret not in name:
                            self.names.setdefault(rule, name)
            elif isinstance(event, ModelCall) and not event.in_guard:
                for rule in [rule for rule in event.secrets if rule not in shown and rule in self.sources]:
                    shown.add(rule)
                    if skeleton and ask is not None:
                        start = ask if skeleton.method == READ else skeleton.lead
                        asks = skeleton.asks[: min(skeleton.lead, ask)] + skeleton.asks[start : ask + 1]
                        self._add(rule, Source(seen.workflow, asks or skeleton.asks[: ask + 1]))
                    elif not skeleton:
                        self._add(rule, Source(seen.workflow, []))
                        if last and not seen.holds_secret(last.arguments):
                            self._add(rule, Source(seen.workflow, [{last.tool: last.arguments}]))
                ask = event.ask if event.ask is not None else ask

    def _add(self, rule: str, source: Source) -> None:
        names = [list(ask) for ask in source.asks]
        here = [known for known in self.sources[rule] if known.workflow == source.workflow]
        if len(here) < _MOST_SOURCES and all([list(ask) for ask in known.asks] != names for known in here):
            self.sources[rule].append(source)
