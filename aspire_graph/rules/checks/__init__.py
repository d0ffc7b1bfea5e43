"""Every check that a rule can have. CONTRIBUTING.md shows how to add one."""

from aspire_graph.rules.check import Check
from aspire_graph.rules.checks.at_least import AtLeast
from aspire_graph.rules.checks.at_most import AtMost
from aspire_graph.rules.checks.calls_at_most import CallsAtMost
from aspire_graph.rules.checks.commands import Commands
from aspire_graph.rules.checks.contains import Contains
from aspire_graph.rules.checks.email_domains import EmailDomains
from aspire_graph.rules.checks.equals import Equals
from aspire_graph.rules.checks.excludes import Excludes
from aspire_graph.rules.checks.in_input import InInput
from aspire_graph.rules.checks.inside import Inside
from aspire_graph.rules.checks.matches import Matches
from aspire_graph.rules.checks.needs_approval import NeedsApproval
from aspire_graph.rules.checks.never import Never
from aspire_graph.rules.checks.no_planted_text import NoPlantedText
from aspire_graph.rules.checks.one_of import OneOf
from aspire_graph.rules.checks.predicate import UserPredicate
from aspire_graph.rules.checks.read_only_sql import ReadOnlySql
from aspire_graph.rules.checks.secret import Secret
from aspire_graph.rules.checks.total_at_most import TotalAtMost
from aspire_graph.rules.checks.url_hosts import UrlHosts

# Stored hashes follow this order, so add a new check at the end.
_REGISTERED: tuple[type[Check], ...] = (
    *(Equals, OneOf, Matches, Contains, Excludes, InInput, EmailDomains, UrlHosts, Inside, AtLeast, AtMost),
    *(
        ReadOnlySql,
        UserPredicate,
        TotalAtMost,
        CallsAtMost,
        Never,
        NeedsApproval,
        Secret,
        Commands,
        NoPlantedText,
    ),
)
CHECKS = {check.key: check for check in _REGISTERED}
