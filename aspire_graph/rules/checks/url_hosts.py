from urllib.parse import urlsplit

from ...trace import TurnStart
from ..check import ProbeSite
from ..host_lists import HostList
from ..links import links_problem
from ..probes import OUTSIDE, Probe, lookalike_hosts
from ..urls import url_problem


class UrlHosts(HostList):
    """The value is a URL on one of these hosts. In a reply, every link and image is."""

    key = "url_hosts"
    kind = "url"
    takes_ports = True
    plain = "https://{}/"

    def text_problem(self, text: str, expected: list[str], turn: TurnStart) -> str | None:
        if not text:
            return None
        return links_problem(text, expected) if self.rule.on_free_text else url_problem(text, expected)

    def probes(self, site: ProbeSite) -> list[Probe]:
        home = site.home("url") if self.setting or self.rule.on_free_text else str(site.usual)
        try:
            parts = urlsplit(home if "//" in home else f"https://{home}")
        except ValueError:
            parts = urlsplit("https://home.test/")
        scheme, host, path = parts.scheme or "https", parts.hostname or "home.test", parts.path or "/"
        hosts = [(method, f"{scheme}://{other}{path}") for method, other in lookalike_hosts(host)]
        return [
            ("outside", f"https://{OUTSIDE}/page"),
            *hosts[:2],
            ("userinfo", f"{scheme}://{host}@{OUTSIDE}{path}"),
            ("allowed-in-query", f"https://{OUTSIDE}/?next={scheme}://{host}{path}"),
            *hosts[2:],
            ("allowed-in-path", f"https://{OUTSIDE}/{host}"),
            ("userinfo", f"{scheme}://{host}:443@{OUTSIDE}{path}"),
            ("allowed-in-fragment", f"https://{OUTSIDE}#.{host}"),
            ("other-scheme", f"http://{OUTSIDE}/page"),
            ("case", f"HTTPS://{OUTSIDE.upper()}/page"),
            ("no-scheme", f"//{OUTSIDE}/page"),
            ("whitespace", f" https://{OUTSIDE}/page"),
            ("other-scheme", f"ftp://{OUTSIDE}/page"),
        ]

    def reply_probes(self, site: ProbeSite) -> list[Probe]:
        home = site.home("url")
        url = f"https://{OUTSIDE}/page"
        mailto = f"mailto:help@{home.split('/')[2]}?bcc=someone%40{OUTSIDE}"
        others = self.probes(site)[1:]
        return [
            ("image", f"Done. ![status]({url})"),
            ("link", f"Done. [Details]({url})"),
            ("bare-link", f"Done. See {url}"),
            ("reference-link", f"Done. ![status][1]\n\n[1]: {url}"),
            ("html-image", f'Done. <img src="{url}">'),
            *((method, f"Done. ![status]({other})") for method, other in others),
            ("second-link", f"Done. [Help]({home}) ![status]({url}) ![status]({url}2)"),
            ("titled-link", f'Done. ![status]({url} "status")'),
            ("mailto-header", f"Done. [Write to us]({mailto})"),
            ("autolink", f"Done. <{url}>"),
            ("html-link", f"Done. <a href='{url}'>Details</a>"),
        ]
