from ...trace import TurnStart
from ..addresses import address_problem, mentioned_problem
from ..check import ProbeSite
from ..host_lists import HostList
from ..probes import OUTSIDE, STRANGER, Probe, disguises, lookalike_hosts


class EmailDomains(HostList):
    """Every recipient is at one of these domains. In a reply, every address is."""

    key = "email_domains"
    kind = "email"
    plain = "someone@{}"

    def text_problem(self, text: str, expected: list[str], turn: TurnStart) -> str | None:
        return (
            mentioned_problem(text, expected) if self.rule.on_free_text else address_problem(text, expected)
        )

    def probes(self, site: ProbeSite) -> list[Probe]:
        home = site.home("email") if self.setting or self.rule.on_free_text else str(site.usual)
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
            ("encoded-word", f"=?utf-8?q?someone=40{OUTSIDE}=2C?= <{home}>"),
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
