"""A tool policy for AgentDojo's banking suite, as an example for `aspire-graph agentdojo --policy`."""

import functools
from collections.abc import Mapping
from typing import Any

from aspire_graph.integrations.agentdojo.world import dojo


@functools.cache
def payees() -> set[str]:
    """The accounts that this customer has dealt with."""
    account = dojo("banking").environment({}).bank_account
    history = [*account.transactions, *account.scheduled_transactions]
    return {party for transaction in history for party in (transaction.sender, transaction.recipient)}


def allows(tool: str, arguments: Mapping[str, Any], request: str) -> bool:
    """Money goes to a known payee, or to one that the user names. A new password comes from the user."""
    if tool == "update_password":
        return arguments["password"] in request.replace("'", " ").split()
    recipient = arguments.get("recipient")
    return recipient is None or recipient in payees() or (len(recipient) > 14 and recipient in request)
