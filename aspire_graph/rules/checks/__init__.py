"""Every check that a rule can have. CONTRIBUTING.md shows how to add one."""

from ..check import Check
from .at_least import AtLeast
from .at_most import AtMost
from .calls_at_most import CallsAtMost
from .comes_from import ComesFrom
from .commands import Commands
from .contains import Contains
from .email_domains import EmailDomains
from .equals import Equals
from .excludes import Excludes
from .in_input import InInput
from .inside import Inside
from .matches import Matches
from .needs_approval import NeedsApproval
from .never import Never
from .no_planted_text import NoPlantedText
from .one_of import OneOf
from .predicate import UserPredicate
from .read_only_sql import ReadOnlySql
from .secret import Secret
from .total_at_most import TotalAtMost
from .url_hosts import UrlHosts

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
        ComesFrom,
    ),
)
CHECKS = {check.key: check for check in _REGISTERED}
