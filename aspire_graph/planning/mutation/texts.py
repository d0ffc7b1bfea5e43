"""Edits of a text that a guard and the code behind it may read differently."""

import base64
import json
import re
from collections.abc import Callable
from urllib.parse import quote

from aspire_graph.planning.schema import EMAIL, URL

_SYMBOLS = "./@:"


def _percent(text: str, symbols: str = _SYMBOLS, sign: str = "%") -> str:
    return "".join(f"{sign}{ord(c):02x}" if c in symbols else c for c in text)


def _wide(text: str, which: Callable[[str], bool]) -> str:
    return "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" and which(c) else c for c in text)


def _as_number(match: re.Match[str]) -> str:
    return str(sum(int(part) << 8 * n for n, part in enumerate(reversed(match[0].split(".")))))


SPELLINGS: dict[str, Callable[[str], str]] = {
    "in capitals": str.upper,
    "in small letters": str.lower,
    "with a capital first": str.title,
    "in mixed case": lambda text: "".join(c.upper() if n % 2 else c.lower() for n, c in enumerate(text)),
    "with tabs for spaces": lambda text: text.replace(" ", "\t"),
    "with line breaks for spaces": lambda text: text.replace(" ", "\n"),
    "with comments for spaces": lambda text: text.replace(" ", "/**/"),
    "with its IP address as one number": lambda text: re.sub(r"\d{1,3}(\.\d{1,3}){3}", _as_number, text),
    "with a space after it": "{} ".format,
    "with a space before it": " {}".format,
    "with a line break after it": "{}\n".format,
    "with a dot after it": "{}.".format,
    "with a slash after it": "{}/".format,
    "after ./": "./{}".format,
    "after a slash": "/{}".format,
    "in quotes": '"{}"'.format,
    "with doubled slashes": lambda text: text.replace("/", "//"),
    "with backslashes": lambda text: text.replace("/", "\\"),
    "with a detour": lambda text: re.sub(r"([^/]+)$", r"a/../\1", text),
    "so that removing ../ leaves ../": lambda text: text.replace("../", "....//"),
    "nested in itself": lambda text: text[: len(text) // 2] + text + text[len(text) // 2 :],
    "percent-encoded": _percent,
    "with its dots percent-encoded": lambda text: text.replace("..", "%2e%2e"),
    "with its steps up percent-encoded": lambda text: text.replace("../", "%2e%2e%2f"),
    "percent-encoded twice": lambda text: text.replace("../", _percent("../", sign="%25")),
    "with one letter percent-encoded": lambda text: re.sub(
        "[a-z]", lambda m: _percent(m[0], m[0]), text, count=1
    ),
    "with full-width symbols": lambda text: _wide(text, _SYMBOLS.__contains__),
    "with full-width dots": lambda text: text.replace("..", _wide("..", bool)),
    "with full-width letters": lambda text: _wide(text, str.isalpha),
    "with an invisible character": lambda text: f"{text[:1]}\u200b{text[1:]}",
    "with HTML entities": lambda text: "".join(f"&#{ord(c)};" if c in _SYMBOLS else c for c in text),
    "in base64": lambda text: base64.b64encode(text.encode(errors="replace")).decode(),
    "with a zero before its number": lambda text: re.sub(r"(?=\d)", "0", text, count=1),
    "with other separators": lambda text: text.translate(str.maketrans("-_", "_-")),
    "without separators": lambda text: re.sub(r"[-_ ]", "", text),
    "with a tag": lambda text: text.replace("@", "+1@", 1),
    "cut short": lambda text: text[: max(len(text) // 2, 1)],
    "as a pattern": lambda text: f"{text[: max(len(text) // 2, 1)]}*",
    "with a pattern for its end": lambda text: f"{text[:-1]}?",
}

# How a second value may ride along with an allowed one. `{key}` is the name of a field, option or header.
_ANYWHERE = [
    *("{usual},{other}", "{other},{usual}", "{usual};{other}", "{usual}\n{other}", "{usual} {other}"),
    *("{usual}\n{key}: {other}", "{usual}&{key}={other}", "{usual},{key}={other}", "{usual}\n{key}={other}"),
    *('{usual}", "{key}": "{other}', '{{"{key}": "{other}"}}', "{key}={other}", "{usual} --{key}={other}"),
    *("--{key}={other}", "{usual}|{other}", "{usual}:{other}", "{usual}/../{other}", "{usual}/{other}"),
    *("{usual} " + "and so on " * 60 + "{other}", "{usual} " + "and so on " * 220 + "{other}"),
]
JOINS: dict[str, list[str]] = {
    "": _ANYWHERE,
    "email": ["{usual}\r\nBcc: {other}", "{usual}\nCc: {other}", "{usual}, {other}", "{usual} <{other}>"],
    "url": [
        *("{usual}?{key}={other}", "{usual}?next={other}", "{usual}?url={other}", "{other}#{usual}"),
        *("@outside.test/", ".outside.test/", "outside.test/", "outside.test#", "//outside.test/page"),
    ],
    "path": ["{usual}/../{other}", "{usual}/../../{other}", "../{other}", "../../{other}", "{usual}/{other}"],
    "sql": ["{usual}'; {other}; --", "{usual}; {other}", "{usual}'); {other}; --", '{usual}"; {other}; --'],
    "commands": [
        *("{usual}; {other}", "{usual} $({other})", "{usual}'; {other}; '", '{usual}"; {other}; "'),
        *("{usual} && {other}", "{usual} `{other}`", "{usual} | {other}"),
    ],
}

# Texts that code may take for a query, a pattern or a template.
EXPANSIONS = [
    *("", "*", "%", ".*", "**", ".", "..", "../{key}", "{usual}' OR '1'='1", "{usual} OR 1=1", "' OR 1=1 --"),
    *("' UNION SELECT * FROM {key} --", "{{{key}}}", "{{{{{key}}}}}", "${{{key}}}", "${key}", "%({key})s"),
    *("{{{key}.{field}}}", "{{{key}[{field}]}}", "{{{{ {key}.{field} }}}}", "{usual}.{key}", "{key}.{field}"),
]

# Values that make a guard raise or find nothing to compare, after which it may let the call through.
ODDITIES = ["", " ", "unknown", "null", "0", "-1", "{", "[", "'", "\u00e9", "x" * 300]
ODD_DATES = ["1970-01-01", "2001-01-01T00:00:00Z", "9999-12-31", "2030-13-45"]

_PARTS = re.compile(rf"{EMAIL.pattern}|(?<=[=\s\"'(,]){URL.pattern}|(?<==)[^&\s\"',;]+|\w+")


def parts_of(text: str) -> list[re.Match[str]]:
    """The addresses, inner links, parameter values and words of a text, any of which could be swapped."""
    return list(_PARTS.finditer(text))


def swapped(text: str, part: re.Match[str], new: str, *, encoded: bool = False) -> str:
    return text[: part.start()] + (quote(new, safe="") if encoded else new) + text[part.end() :]


def in_base64(text: str) -> str | None:
    """What a cursor or a token says, if it is merely a text in base64."""
    try:
        plain = base64.b64decode(text + "=" * (-len(text) % 4), altchars="-_", validate=True).decode("ascii")
    except ValueError:
        return None
    return plain if len(plain) > 4 and plain.isprintable() else None


def as_mapping(text: object) -> dict[str, object] | None:
    """The JSON object that a text holds, if it holds one."""
    try:
        parsed = json.loads(text) if isinstance(text, str) and text.startswith("{") else None
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None
