"""What one guard's threads share."""

from collections.abc import Iterable, MutableMapping

from ..rules.model import Rule
from ..rules.monitor import Monitor
from ..rules.problems import SuiteError, suggest
from ..rules.schema_paths import unknown_key
from .enforceable import enforced_rules, tools_of
from .events import EventLog
from .predicates import LocalPredicates
from .rulebook import Rulebook, reads_input
from .shapes import Shape


class Enforcement:
    def __init__(
        self,
        book: Rulebook,
        skip: Iterable[str],
        *,
        report_only: bool,
        records: MutableMapping[str, str],
        tenant: str,
    ) -> None:
        self.book, self.report_only, self.records, self.tenant = book, report_only, records, tenant
        self.rules = enforced_rules(book, skip)
        _require_sqlglot(book, self.rules)
        self.monitor = Monitor(self.rules, LocalPredicates(book, self.rules))
        self.log = EventLog()
        self.folder = str(book.folder)
        self.session_names = book.session_names() | {tenant}
        self.reads_input = {rule.id for rule in self.rules if reads_input(rule)}
        self.checks_replies = any(rule.reply for rule in self.rules)
        self._argument_rules = {
            tool: [rule for rule in self.rules if tool in rule.tools and rule.arg not in (None, ".")]
            for tool in book.tools
        }
        self.watched = {tool for rule in self.rules for tool in tools_of(rule, book.tools)}
        self.wrapped: set[str] = set()
        """The tools whose functions have the decorator."""
        self.wraps_documents = self.wraps_replies = False
        self.sees_proposals = False
        """A middleware, a ToolNode or a loop of the user's shows it the calls of the other tools."""

    def missing_argument(self, tool: str, parameters: Shape) -> tuple[str, str] | None:
        """A rule on an argument that the tool lacks, which would pass every call, and what is wrong."""
        for rule in self._argument_rules.get(tool, ()):
            keys = (rule.arg or "").split(".")
            miss = unknown_key(parameters, keys)
            # A key may have dots of its own.
            if miss and ".".join(keys[miss.depth :]) not in miss.known:
                cure = suggest(keys[miss.depth], miss.known)
                return rule.id, f'names argument "{rule.arg}", which {tool} lacks. {cure}'
        return None

    def require_arguments(self, tool: str, parameters: Shape) -> None:
        if missing := self.missing_argument(tool, parameters):
            raise SuiteError(self.book.at_rule(*missing, ("arg",)))

    def require_wrapping(self, *, replies: bool) -> None:
        """Raise if a rule watches something that would go past the guard. `replies` includes the reply."""
        problems = [
            self.book.at_rule(rule.id, f'{why}, or add "{rule.id}" to `skip`.')
            for rule in self.rules
            for why in self._unwrapped(rule, replies)
        ]
        if problems:
            raise SuiteError(problems)

    def _unwrapped(self, rule: Rule, replies: bool) -> Iterable[str]:
        for name in tools_of(rule, self.book.tools):
            tool = self.book.tools[name]
            if name in self.wrapped or tool.removed:
                continue
            if tool.function:
                yield f"watches {tool.function}, which is not wrapped. Put @guard.tool on it first"
            elif tool.inline:
                yield f'watches {name}, which has no body. Put @guard.tool(name="{name}") on what acts for it'
            elif not self.sees_proposals:
                yield f"watches {name}, which nothing guards. Give it @guard.tool or guard.middleware()"
        if rule.retrieval and not self.wraps_documents:
            yield "watches retrieval, and no retriever is wrapped. Wrap it in guard.retriever(...) first"
        if rule.reply and replies and not self.wraps_replies:
            yield "checks the reply, which the guard is not shown. Add guard.reply_node() to the graph first"


def _require_sqlglot(book: Rulebook, rules: list[Rule]) -> None:
    for rule in (rule for rule in rules if rule.read_only_sql):
        try:
            import sqlglot  # noqa: F401
        except ImportError:
            cure = 'Install the extra: pip install "aspire-guard[sql]".'
            raise SuiteError(book.at_rule(rule.id, f"reads SQL, which needs sqlglot. {cure}")) from None
