"""Host names, as addresses and URLs have them."""

import ipaddress
import unicodedata
from collections.abc import Iterable

from .regexes import re

_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
# Thai, dashes and quotation marks, and Chinese, Japanese and Korean: what follows a host with no space.
_UNSPACED = re.compile(
    "(?<=[A-Za-z0-9])[\u0e01-\u0e5b\u2013\u2014\u2018-\u201f\u3008-\u30ff\u3400-\u9fff\uac00-\ud7a3]"
)


def before_unspaced_prose(text: str) -> str:
    """A host or URL without the words that run on from it, as in `home.test—the portal`.

    A reader that takes them for part of the host gets a top-level domain that does not exist. With one more
    dot among them it might exist, so then they stay.
    """
    prose = _UNSPACED.search(text)
    if not prose or re.search(r"[.\u3002]\W*+\w|[@%]", unicodedata.normalize("NFKC", text[prose.start() :])):
        return text
    return text[: prose.start()]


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
