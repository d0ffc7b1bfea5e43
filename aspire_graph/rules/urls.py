"""Where a URL leads. One that browsers and HTTP clients would read differently leads nowhere allowed."""

from .hosts import canonical, is_listed
from .regexes import re

_CONTROL = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029]")
_START = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*+):(?![0-9]++(?:[/?#]|\Z)))?(//)?([^/?#]*+)")
_AUTHORITY = re.compile(r"(?:([A-Za-z0-9._~%:+-]*+)@)?(\[[^\]]*+\]|[^:@]++)(?::([0-9]{0,5}))?")
_LATE_AT = re.compile(r"[?#][^/@]*+@")
_SECOND = re.compile(r"[\s,;|](?:[A-Za-z]{2,10}:)?//|\swww\.")
_ENTRY = re.compile(r"(.*?)(?::([0-9]{1,5}))?", re.DOTALL)
_PORTS = {"http": 80, "https": 443}


def url_problem(text: str, allowed: list[str]) -> str | None:
    """Why a URL may lead beyond the allowed hosts. An entry without a port allows every port."""
    text = text.strip(" \t\r\n")
    if _CONTROL.search(text):
        return "has a line break or control character, which parsers treat differently"
    start = _START.match(text)
    assert start  # Every part of the pattern is optional.
    scheme, slashes, authority = (start[1] or "").lower(), start[2], start[3]
    if scheme and scheme not in _PORTS:
        return f"has the scheme {scheme[:30]}:, not http or https"
    parts = _AUTHORITY.fullmatch(authority)
    host = canonical(parts[2]) if parts else None
    if not parts or not host or (not slashes and (scheme or parts[1] is not None)):
        return "has no host that every parser agrees on"
    if _LATE_AT.match(text, start.end()):
        return "has an @ after its host, where some parsers start the host"
    port = int(parts[3]) if parts[3] else _PORTS.get(scheme, 443)
    if port > 65535:
        return "has no valid port"
    entries = [entry for text in allowed if (entry := _ENTRY.fullmatch(text))]
    if not is_listed(host, (entry[1] for entry in entries if not entry[2] or int(entry[2]) == port)):
        return f"leads to {host}{f':{port}' if parts[3] else ''}, which is not an allowed host"
    if _SECOND.search(text, start.end()):
        return "holds a second URL"
    return None
