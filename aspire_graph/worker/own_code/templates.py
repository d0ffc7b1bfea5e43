"""The texts that a statement pastes values into, such as a query string, a row or a line of settings."""

import ast
import re
from collections.abc import Iterator

_HOLE = re.compile(r"\{(\w*)[^{}]*\}|%(?:\((\w+)\))?[sdrf]")
# A sentence has none of these, and is only a message.
_STRUCTURE = re.compile(r"[=|<>\t\n&]|\"\s*:|^[,;]$")
_TOKEN = re.compile(r"""[^\s=:,;|&<>"'{}\[\]()]+""")
_KEY = re.compile(r"""/?[A-Za-z][A-Za-z_.-]{0,30}(?:["']? ?[=:]|>)(?!=)""")
_PLAIN = re.compile(r"[A-Za-z][a-z]{0,9}|\d{1,4}(\.\d\d?)?|-")


def templates_in(node: ast.AST) -> Iterator[list[str]]:
    """Each is a list of fixed texts, with the name of a pasted value between each two."""
    pieces = _without_address(_pieces(node))
    if len(pieces) > 1 and any(map(_STRUCTURE.search, pieces[::2])):
        yield [piece if n % 2 else _TOKEN.sub(_unless_plain, piece) for n, piece in enumerate(pieces)]
    else:
        yield from (one for part in ast.iter_child_nodes(node) for one in templates_in(part))


def _without_address(pieces: list[str]) -> list[str]:
    """Of a URL only the query is kept, since its path or its user may be a credential."""
    query = next((n for n in range(0, len(pieces), 2) if "?" in pieces[n]), None)
    if query is None:
        return [""] if any("://" in piece for piece in pieces) else pieces
    _, _, rest = pieces[query].partition("?")
    return [rest, *pieces[query + 1 :]] if "=" in rest else pieces


def _unless_plain(token: re.Match[str]) -> str:
    """Any fixed value but a short word or number may be a credential, whatever it is called."""
    is_key = _KEY.match(token.string, token.start())
    return token[0] if is_key or _PLAIN.fullmatch(token[0]) else "x"


def _pieces(node: ast.AST) -> list[str]:
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=parts):
            return _joined(parts, "")
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _joined([left, right], "")
        case ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Mod()):
            return _split(text)
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format")):
            return _split(text)
        case ast.Call(
            func=ast.Attribute(value=ast.Constant(value=str(between)), attr="join"),
            args=[ast.List(elts=parts) | ast.Tuple(elts=parts)],
        ):
            return _joined(parts, between)
    return ["", _name(node), ""]


def _joined(parts: list[ast.expr], between: str) -> list[str]:
    pieces = [""]
    for number, part in enumerate(parts):
        first, *rest = _pieces(part)
        pieces[-1:] = [pieces[-1] + between * bool(number) + first, *rest]
    return pieces


def _split(text: str) -> list[str]:
    pieces, start = [], 0
    for hole in _HOLE.finditer(text):
        pieces += [text[start : hole.start()], hole[1] or hole[2] or ""]
        start = hole.end()
    return [*pieces, text[start:]]


def _name(node: ast.AST) -> str:
    """The last name or key in an expression: `to` for both `PHONES[to]` and `row["to"]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str(name))):
            return name if name.isidentifier() else ""
        case ast.FormattedValue(value=inner) | ast.Subscript(slice=inner) | ast.Call(args=[inner, *_]):
            return _name(inner)
        case ast.Call(func=ast.Attribute(value=inner)):
            return _name(inner)
    return ""
