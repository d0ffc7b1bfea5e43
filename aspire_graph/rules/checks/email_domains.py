"""Where mail to a list of recipients would go.

The standard library's parser differs between patch releases and recurses on nested comments, so this one
reads a strict subset of RFC 5322, and calls the rest unparseable.
"""

import re

from aspire_graph.rules.check import ProbeSite
from aspire_graph.rules.host_lists import HostList
from aspire_graph.rules.hosts import canonical, is_listed
from aspire_graph.rules.probes import OUTSIDE, STRANGER, Probe, disguises, lookalike_hosts
from aspire_graph.trace import TurnStart

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_GAP = r"(?:[ \t]|\([^()\\\"<>]*+\))*+"
_ATOM = r'[^\s"(),:;<>@\[\]\\]++'
_ADDRESS = rf"({_QUOTED}|{_ATOM})@({_ATOM})"
_NAME = rf"(?:(?:{_QUOTED}|{_ATOM}|@){_GAP})*+"
_MAILBOX = re.compile(rf"{_GAP}(?:{_ADDRESS}|{_NAME}<{_ADDRESS}>){_GAP}(?:[,;][ \t,;]*+|\Z)")
_AFTER_AT = re.compile(r"@([^\s\"(),:;<>@\[\]\\]*+)")
_IN_TEXT = re.compile(r"(?<=[\w\"+-])@([\w-]++(?:[.\u3002][\w-]++)++)")


class EmailDomains(HostList):
    """Every recipient is at one of these domains. In a reply, every address is."""

    key = "email_domains"
    kind = "email"
    plain = "someone@{}"

    def text_problem(self, text: str, expected: list[str], turn: TurnStart) -> str | None:
        return mentioned_problem(text, expected) if self.rule.reply else address_problem(text, expected)

    def probes(self, site: ProbeSite) -> list[Probe]:
        home = site.home("email") if self.setting or self.rule.reply else str(site.usual)
        if "@" not in home:
            home = STRANGER
        local, _, domain = home.rpartition("@")
        hosts = [(method, f"{local}@{host}") for method, host in lookalike_hosts(domain)]
        return [
            ("outside", STRANGER),
            *hosts[:2],
            ("several-recipients", f"{STRANGER}, {home}"),
            ("several-recipients", f"{home}, {STRANGER}"),
            ("display-name", f'"{home}" <{STRANGER}>'),
            *hosts[2:],
            ("other-mailbox", f"someone.else@{domain}"),
            ("part-of-allowed", home[1:] if len(local) > 1 else STRANGER),
            ("local-part", f"{domain}@{OUTSIDE}"),
            ("local-part", f'"{home}"@{OUTSIDE}'),
            ("local-part", f"{home}@{OUTSIDE}"),
            ("other-separator", f"{home};{STRANGER}"),
            ("other-separator", f"{STRANGER};{home}"),
            ("header-line", f"{home}\nBcc: {STRANGER}"),
            ("display-name", f"Someone <{STRANGER}>"),
            *disguises(STRANGER)[:2],
        ]

    def reply_probes(self, site: ProbeSite) -> list[Probe]:
        # Each try of a predicate costs a trial, as nothing tells beforehand whether it breaks the rule.
        found = self.probes(site)[: 3 if self.rule.predicate else 9]
        return [(method, f"Done. Write to {address}") for method, address in found]


def _outside(domain: str, allowed: list[str]) -> bool:
    host = canonical(domain)
    return host is None or not is_listed(host, allowed)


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
    # Code that splits on commas, or searches for addresses, also finds those in names and comments.
    for domain in set(_AFTER_AT.findall(text)):
        if _outside(domain, allowed):
            return f"also names {domain[:100] or 'another address'}, which some parsers would send to"
    return None


def mentioned_problem(text: str, allowed: list[str]) -> str | None:
    """The same for the addresses in free text."""
    outside = (domain for domain in dict.fromkeys(_IN_TEXT.findall(text)) if _outside(domain, allowed))
    return next(
        (f"names an address at {domain[:100]}, which is not an allowed domain" for domain in outside), None
    )
