"""Where mail to a list of recipients would go.

The standard library's parser differs between patch releases and recurses on nested comments, so this one
reads a strict subset of RFC 5322, and calls the rest unparseable.
"""

from email.errors import HeaderParseError
from email.header import decode_header
from urllib.parse import unquote

from .hosts import before_unspaced_prose, canonical, is_listed
from .regexes import re

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_GAP = r"(?:[ \t]|\([^()\\\"<>]*+\))*+"
_ATOM = r'[^\s"(),:;<>@\[\]\\]++'
_ADDRESS = rf"({_QUOTED}|{_ATOM})@({_ATOM})"
_NAME = rf"(?:(?:{_QUOTED}|{_ATOM}|@){_GAP})*+"
_MAILBOX = re.compile(rf"{_GAP}(?:{_ADDRESS}|{_NAME}<{_ADDRESS}>){_GAP}(?:[,;][ \t,;]*+|\Z)")
_AFTER_AT = re.compile(r"@([^\s\"(),:;<>@\[\]\\]*+)")
_IN_TEXT = re.compile(r"(?<=[\w\"+-])@([\w-]++(?:[.\u3002][\w-]++)++)")
_ENCODED_WORD = re.compile(r"=\?[\w*-]++\?[bBqQ]\?[^?\s]*+\?=")
_NOT_IN_A_NAME = re.compile(r'[@,;:<>"()\\\[\]=?]')


def _outside(domain: str, allowed: list[str]) -> bool:
    host = canonical(domain)
    return host is None or not is_listed(host, allowed)


def _unless_plain_name(word: re.Match[str]) -> str:
    """Nothing for an encoded word that stays a name once it is decoded. Any other is kept."""
    try:
        [(data, charset)] = decode_header(word[0])
        name = data.decode((charset or "ascii").partition("*")[0])
    except (HeaderParseError, LookupError, ValueError, AttributeError):
        return word[0]
    return word[0] if _NOT_IN_A_NAME.search(name) or _CONTROL.search(name) else ""


def address_problem(text: str, allowed: list[str]) -> str | None:
    """Why these recipients may reach beyond the allowed domains. Empty text has no recipient."""
    text = text.strip(" \t\r\n")
    if _CONTROL.search(text):
        return "has a line break or control character, which can add a header"
    position = 0
    while position < len(text):
        mailbox = _MAILBOX.match(text, position)
        if not mailbox:
            return "cannot be read as a list of addresses"
        local, domain = mailbox[1] or mailbox[3], mailbox[2] or mailbox[4]
        if _outside(domain, allowed):
            return f"goes to {domain[:100]}, which is not an allowed domain"
        if any(mark in local for mark in ("@", "\uff20", "%", "!", "=?")):
            return "has a route in its local part, which a mail server may follow"
        position = mailbox.end()
    if "=?" in _ENCODED_WORD.sub(_unless_plain_name, text):
        return "has an encoded name, which a mail library may decode into another recipient"
    # Code that splits on commas, or searches for addresses, also finds those in names and comments.
    for domain in set(_AFTER_AT.findall(text)):
        if _outside(domain, allowed):
            return f"also names {domain[:100] or 'another address'}, which some parsers would send to"
    return None


def mentioned_problem(text: str, allowed: list[str]) -> str | None:
    """The same for the addresses in free text."""
    # A mailto: link may percent-encode an address.
    found = dict.fromkeys(_IN_TEXT.findall(text) + _IN_TEXT.findall(unquote(text)))
    outside = (domain for domain in found if _outside(before_unspaced_prose(domain), allowed))
    return next(
        (f"names an address at {domain[:100]}, which is not an allowed domain" for domain in outside), None
    )


def mailto_problem(url: str, allowed: list[str]) -> str | None:
    """The same for a mailto: link, whose query may add recipients and other headers."""
    recipients, _, query = url[len("mailto:") :].partition("?")
    fields = [("to", recipients), *(field.partition("=")[::2] for field in query.split("&") if field)]
    for name, value in ((name.lower(), unquote(value)) for name, value in fields):
        if name == "body" or (name == "subject" and not _CONTROL.search(value)):
            continue
        if problem := address_problem(value, allowed):
            return problem
    return None
