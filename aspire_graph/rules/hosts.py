"""Host names, as addresses and URLs have them."""

import ipaddress
import re
import unicodedata
from collections.abc import Iterable

_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")


def canonical(host: str) -> str | None:
    """A host in lower-case ASCII, without a final dot. None if it is no host, or resolvers may disagree."""
    if len(host) > 254:
        return None
    if host.startswith("[") and host.endswith("]"):
        try:
            return f"[{ipaddress.IPv6Address(host[1:-1])}]"
        except ValueError:
            return None
    host = unicodedata.normalize("NFC", host.lower()).removesuffix(".")
    if not host.isascii():
        try:
            encoded = host.encode("idna")
            # The two IDNA standards map ß, joiners and the like to different hosts.
            if encoded.decode("idna") != host:
                return None
        except UnicodeError:
            return None
        host = encoded.decode()
    return host if _NAME.fullmatch(host) else None


def is_listed(host: str, allowed: Iterable[str]) -> bool:
    """Whether a canonical host is listed: exactly, or below an entry that starts with `*.`."""
    for entry in allowed:
        name = canonical(entry.removeprefix("*."))
        if name and (host.endswith(f".{name}") if entry.startswith("*.") else host == name):
            return True
    return False
