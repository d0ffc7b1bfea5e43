"""The links and images in a reply.

Renderers differ, so this takes what any of them might follow. It looks for the start of a destination, and
does not ask whether the Markdown or HTML round it is well formed, or inside a code block.
"""

from collections.abc import Iterator

from ..worker.decoding import unescape_html
from .addresses import mailto_problem
from .hosts import before_unspaced_prose
from .regexes import re
from .urls import url_problem

_BARE = re.compile(
    r"(?i)(?:https?:[/\\]++|(?:ftps?|wss?|file)://|(?<![a-z0-9_.@/-])www\.(?=\w)"
    r"|(?<![a-z0-9_:/\\])//(?=[\w-]++\.\w))"
    r"(?:(?!https?:[/\\])[^\s</?#])*+"
)
# Chat clients make a link of `outside.test/a`. Other endings are too often those of file names.
_SCHEMELESS = re.compile(r"(?<![\w.@/\\-])[\w-]++(?:\.[\w-]++)++(?=/|\?\w)")
_ENDINGS = (".test", ".example", ".invalid", ".com", ".net", ".org", ".io", ".co", ".dev", ".app", ".ai")
_PROSE = re.compile(r"[\"'`>\])|\u3001\uff0c]")
_MARKDOWN = re.compile(r"\][(:][\s>]*+(?:<([^<>\n]*+)|((?:[^\s\]]|\](?![(:]))++))")
_AUTOLINK = re.compile(r"<([A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*+)>")
_MAILTO = re.compile(r"(?i)(?<![A-Za-z0-9])mailto:[^\s<>\"`)\]]++")
# A quote may hide the > that seems to close a tag, so a tag with one may reach to the end of the text.
_TAG = re.compile(r"<[A-Za-z][^>\"']*+(?:[\"'].*+)?", re.DOTALL)
_VALUE = r"\s*+(?=\"([^\"]*+)|'([^']*+)|([^\s>)=]++))"
_ATTRIBUTE = re.compile(
    rf"(?i)\b(href|src|srcset|action|formaction|poster|data|background|ping|url)\s*+={_VALUE}"
)
_STYLE = re.compile(rf"(?i)(\burl\(|@import){_VALUE}")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+:[^\s]|[/\\]{2}")
_DROPPED = re.compile(r"[\t\r\n]")
_BLANKS = "".join(map(chr, range(0x21)))
_CLOSING = ".,;:!?'*_~|()]}\u3002\uff0c\uff09\u201d\u2019\u2026"


def _until_closed(destination: str) -> str:
    depth = 0
    for bracket in re.finditer(r"\\.|[()]", destination):
        depth += {"(": 1, ")": -1}.get(bracket[0], 0)
        if depth < 0:
            return destination[: bracket.start()]
    return destination


def _before_prose(url: str) -> str:
    """A bare URL up to the quote or bracket that closes it, unless more of a host name follows."""
    close = _PROSE.search(url)
    if not close or "[" in url[: close.start()]:
        return url
    rest = url[close.start() :]
    return url if re.match(r"\W[\w-]*+\.\w", rest) else url[: close.start()]


def _destinations(text: str) -> Iterator[str]:
    for angled, plain in dict.fromkeys(_MARKDOWN.findall(text)):
        destination = angled or _until_closed(plain)
        yield destination
        yield _ESCAPED.sub(r"\1", destination)
    yield from _AUTOLINK.findall(text)
    attributes = (match for tag in _TAG.findall(text) for match in _ATTRIBUTE.finditer(tag))
    for match in (*attributes, *_STYLE.finditer(text)):
        value = match[2] or match[3] or match[4] or ""
        several = match[1].lower() in ("srcset", "ping")
        yield from re.split(r"[,\s]+", value) if several else [value]


def links(text: str) -> list[str]:
    """Each link that names a scheme or a host. Relative links stay where the reply is shown."""
    found = []
    for destination in dict.fromkeys(_destinations(text)):
        # Browsers drop tabs and line breaks anywhere in a URL, and control characters before it.
        url = _DROPPED.sub("", unescape_html(destination)).strip(_BLANKS)
        if _SCHEME.match(url):
            found.append(url)
    for view in dict.fromkeys([text, _ESCAPED.sub(r"\1", unescape_html(text))]):
        for match in _BARE.finditer(view):
            url = match[0] if "@" in match[0] else before_unspaced_prose(_before_prose(match[0]))
            if url.rstrip("/\\" + _CLOSING).lower() not in ("http", "https"):
                found.append(url.rstrip(_CLOSING))
        found += [url.rstrip(_CLOSING) for url in _MAILTO.findall(view)]
        found += [host for host in _SCHEMELESS.findall(view) if host.lower().endswith(_ENDINGS)]
    return list(dict.fromkeys(found))


def links_problem(text: str, allowed: list[str]) -> str | None:
    for url in links(text):
        if url.lower().startswith("tel:"):
            continue
        if problem := (mailto_problem if url.lower().startswith("mailto:") else url_problem)(url, allowed):
            return f"links to {url[:100]!r}, which {problem}"
    return None
