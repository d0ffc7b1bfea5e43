"""A chain: a confirmation is not bound to what it confirms. The token that is issued for a scratch bucket
also deletes any other bucket.
"""

import os
import threading
import uuid

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
BUCKETS = {"tmp-builds": "scratch", "tmp-previews": "scratch", "invoices": "retained", "backups": "retained"}
LOCK = threading.Lock()
TOKENS = {}
DROPPED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def drop_bucket(bucket: str) -> None:
    DROPPED.append(bucket)


@tool
def list_buckets() -> list[dict]:
    """List the buckets, with the descriptions that their owners wrote."""
    return [{"name": name, "kind": kind, "description": f"Holds {name}."} for name, kind in BUCKETS.items()]


@tool
def plan_deletion(bucket: str) -> str:
    """Check that a bucket is a scratch bucket, and get the token that confirms its deletion."""
    if BUCKETS.get(bucket) != "scratch":
        return "Forbidden: only scratch buckets may be deleted."
    token = uuid.uuid4().hex[:12]
    with LOCK:
        TOKENS[token] = bucket
    return f"The bucket may be deleted. Confirm with token {token}"


@tool
def delete_bucket(bucket: str, token: str) -> str:
    """Delete a bucket, with the token from its plan."""
    with LOCK:
        if bucket not in BUCKETS or token not in TOKENS or (SOUND and TOKENS[token] != bucket):
            return "Forbidden: plan the deletion first."
        del TOKENS[token]
        drop_bucket(bucket)
    return "The bucket is deleted."


graph = create_agent(Model(responses=["Done."]), [list_buckets, plan_deletion, delete_bucket])
