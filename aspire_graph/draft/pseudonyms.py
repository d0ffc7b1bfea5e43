"""Replace the addresses and credentials in recorded data. The same value always gets the same stand-in."""

import contextlib
import ipaddress
import re
from typing import Any

from aspire_graph.draft.names import has_word, last_word
from aspire_graph.redaction import MASK, environment_keys, is_credential_field, mask, mask_lookalikes

_MOST_CHARACTERS, _MOST_ITEMS = 4_000, 20
_HOST = r"(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}\b"
_ADDRESS = re.compile(
    rf"(?P<scheme>\b[a-z][a-z0-9+]{{1,20}}://)(?:[^\s/]{{1,300}}@)?(?P<server>[\w.-]{{1,253}}|\[[0-9a-f:.]+\])"
    rf"|(?P<user>[\w.+'-]{{1,64}})(?P<at>@|%40)(?P<domain>{_HOST})"
    rf"|(?P<ip>\b\d{{1,3}}(?:\.\d{{1,3}}){{3}}\b)"
    rf"|(?P<phone>(?<![\w+])\+\d[\d ().-]{{6,18}}\d)"
    rf"|(?P<host>\b{_HOST})",
    re.IGNORECASE,
)
_COMMON_DOMAINS = re.compile(r"^www\.|\.(?:com|org|net|io|co|edu|gov|dev|app|ai|internal|corp)(?:\.\w\w)?$")
_NAMED_VALUE = re.compile(
    r"""(?P<name>\b[\w-]{1,40})(?P<sign>["']? ?[:=] ?["']?)(?=(?:(?:Bearer|Basic) )?(?P<value>[^\s&"',;]+))"""
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?")
_URL_CREDENTIAL = re.compile(
    r"(?<=[?&])(key|sig|signature|code|auth|x-amz-signature)=[^\s&\"']+", re.IGNORECASE
)
_COOKIES = re.compile(r"(?i)(?<=cookie: )[^\r\n\"']+")
_MAYBE_IPV6 = re.compile(
    r"(?<![\w:])(?=[0-9a-f:]*\d)[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){2,7}(?![\w:])", re.IGNORECASE
)
# Most keys, and the secret part of a webhook's address. An id of this shape keeps working under its stand-in.
_RANDOM = re.compile(r"(?<![^\W_])(?=[^\W_]*\d)(?=[^\W_]*[a-z])(?=[^\W_]*[A-Z])[A-Za-z0-9]{20,}")


class Pseudonyms:
    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = {}
        self._keys = environment_keys()

    def replace(self, value: Any, name: str = "") -> Any:
        """`name` is that of the field which holds the value. Long texts and lists are also cut short."""
        if value is None or isinstance(value, bool):
            return value
        if is_credential_field(name) or has_word(last_word(name), "cookie"):
            return 0 if isinstance(value, int | float) else MASK
        if isinstance(value, list):
            return [self.replace(item, name) for item in value[:_MOST_ITEMS]]
        postal = has_word(last_word(name), "address addresses street")
        if isinstance(value, dict):
            return {
                self._text(key): self.replace(item, name if postal else key) for key, item in value.items()
            }
        if not isinstance(value, str):
            return value
        text = self._text(value)
        if text == value and value.strip():
            if postal:
                return f"{self._number('street', value)} Example Street"
            if has_word(name, "phone mobile telephone fax"):
                return self._phone(value)
        return text

    def _text(self, text: str) -> str:
        # Cut last, so that no half of an address or a key goes unrecognised.
        text = _PRIVATE_KEY.sub(MASK, mask(text[: 4 * _MOST_CHARACTERS], self._keys))
        named = [one["value"] for one in _NAMED_VALUE.finditer(text) if is_credential_field(one["name"])]
        text = mask_lookalikes(_ADDRESS.sub(self._address, mask(text, sorted(named, key=len, reverse=True))))
        text = _URL_CREDENTIAL.sub(rf"\1={MASK}", text)
        text = _MAYBE_IPV6.sub(self._ipv6, _COOKIES.sub(MASK, text))
        text = _RANDOM.sub(lambda found: f"token{self._number('token', found[0])}", text)
        return text[:_MOST_CHARACTERS].encode(errors="replace").decode()

    def _address(self, found: re.Match[str]) -> str:
        if found["scheme"]:
            return found["scheme"] + self._domain(found["server"])
        if found["user"]:
            quote = "'" if found["user"].startswith("'") else ""
            person = self._number("person", f"{found['user'].lstrip(quote)}@{found['domain']}")
            return f"{quote}person{person}{found['at']}{self._domain(found['domain'])}"
        if found["ip"]:
            return f"192.0.2.{self._number('ip', found['ip']) % 255}"
        if found["phone"]:
            return self._phone(found["phone"])
        # A bare name with a dot may as well be a file or a column.
        host = found["host"].lower()
        is_host = host in self._numbers.get("domain", ()) or _COMMON_DOMAINS.search(host)
        return self._domain(host) if is_host else found["host"]

    def _ipv6(self, found: re.Match[str]) -> str:
        with contextlib.suppress(ValueError):  # A time of day has colons too.
            return f"2001:db8::{self._number('ip', str(ipaddress.IPv6Address(found[0]))):x}"
        return found[0]

    def _domain(self, host: str) -> str:
        return f"domain{self._number('domain', host)}.test"

    def _phone(self, number: str) -> str:
        return f"+1 202 555 01{self._number('phone', re.sub(r'[^0-9]', '', number)) % 100:02}"

    def _number(self, kind: str, value: str) -> int:
        known = self._numbers.setdefault(kind, {})
        return known.setdefault(value.lower(), len(known) + 1)
