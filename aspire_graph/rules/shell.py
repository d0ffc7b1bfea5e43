"""The commands in a line of shell.

This reads a strict subset that bash and dash agree on: words, quotes, chains, pipes, subshells, substitution
and redirection. Anything else is Unreadable, since a lenient parser would let unseen commands through.
"""

from .regexes import re

Command = list[str | None]
"""A command's words. None stands for one that is only known when it runs, such as `$X` or `*.txt`."""
WRITE = ">"
"""The name under which a redirection into a file counts as a command."""

_DEEPEST = 20
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f]")
_BLANKS = re.compile(r"(?:[ \t]\\\n|[ \t])*+")
_REDIRECTION = re.compile(r"&>>?|[0-9]?(?:<<<|<<|[<>]&|<>|>[>|]|[<>](?!\())")
_SEPARATOR = re.compile(r"[;&|\n]")
_PLAIN = re.compile(r"[^ \t\n;&|()<>'\"\\$`]++")
_IN_QUOTES = re.compile(r'[^"\\$`]++|\\[^\n]')
_VARIABLE = re.compile(r"\$(?:[A-Za-z_]\w*+|[0-9?#@*$!-]|\{\w++\})", re.ASCII)
_EXPANDS = re.compile(r"[*?]|\[.*\]|\{.*(?:,|\.\.).*\}", re.DOTALL)
_KEYWORDS = re.compile(
    r"if|then|elif|else|fi|for|while|until|do|done|case|esac|select|function|coproc|[{}!]|\[\["
)


class Unreadable(Exception):
    """What is in the text that cannot be followed, such as "a here-document"."""


def commands_in(text: str, depth: int = 0) -> list[Command]:
    """Every simple command, also those inside substitutions."""
    if _CONTROL.search(text):
        raise Unreadable("a control character")
    reader = _Reader(text)
    reader.chain(depth, closed=False)
    return reader.found


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.found: list[Command] = []

    def take(self, wanted: re.Pattern[str] | str) -> str:
        """Move past `wanted` and return it, if it comes next."""
        match = re.compile(re.escape(wanted) if isinstance(wanted, str) else wanted).match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def until(self, quote: str) -> str:
        end = self.text.find(quote, self.at)
        if end < 0:
            raise Unreadable(f"a {quote} that is not closed")
        inside, self.at = self.text[self.at : end], end + 1
        return inside

    def chain(self, depth: int, *, closed: bool) -> None:
        """Commands up to the end of the text, or if `closed`, up to the closing bracket."""
        if depth > _DEEPEST or (closed and self.text.startswith("(", self.at)):
            raise Unreadable("arithmetic, or brackets that are nested too deeply")
        words: Command = []
        ambiguous = False
        while True:
            self.take(_BLANKS)
            ended = self.text[self.at : self.at + 1] in ("", ")")
            if operator := self.take(_REDIRECTION):
                self.redirection(operator, depth)
                ambiguous = ambiguous or operator.startswith("&")
            elif ended or self.take(_SEPARATOR):
                if words:
                    self.found.append(words)
                words, ambiguous = [], False
                if ended:
                    break
            elif self.take("("):
                if words:
                    raise Unreadable("a bracket inside a command")
                self.chain(depth + 1, closed=True)
            elif ambiguous:
                raise Unreadable("words after &>, which bash and dash read differently")
            else:
                words.append(self.word(depth))
                if _KEYWORDS.fullmatch(words[0] or ""):
                    raise Unreadable(f"the shell keyword {words[0]}")
        if bool(self.take(")")) != closed:
            raise Unreadable("a bracket without its partner")

    def redirection(self, operator: str, depth: int) -> None:
        if operator.endswith("<<") and not operator.endswith("<<<"):
            raise Unreadable("a here-document")
        self.take(_BLANKS)
        target = self.word(depth)
        if operator.endswith("<<<") or (operator.endswith("&") and re.fullmatch("[0-9]|-", target or "")):
            return
        # Bash expands the target of >& twice, and opens a connection for /dev/tcp/HOST/PORT.
        if target is None or operator.endswith("&") or target.startswith(("/dev/tcp/", "/dev/udp/")):
            raise Unreadable("a redirection that may lead anywhere")
        if ">" in operator and target != "/dev/null":
            self.found.append([WRITE, target])

    def word(self, depth: int) -> str | None:
        start, unquoted = self.at, ""
        parts: Command = []
        if self.take("#"):
            raise Unreadable("a comment")
        while True:
            if plain := self.take(_PLAIN):
                parts.append(plain)
                unquoted += plain
            elif self.take("'"):
                parts.append(self.until("'"))
            elif self.take('"'):
                parts += self.quoted(depth)
            elif escaped := self.take(re.compile(r"\\[^\n]")):
                parts.append(escaped[1])
            elif self.take("<(") or self.take(">("):
                self.chain(depth + 1, closed=True)
                parts.append(None)
            elif self.text.startswith(("$", "`", "\\"), self.at):
                parts.append(self.expansion(depth, quoted=False))
            else:
                break
        if self.at == start:
            raise Unreadable("a redirection without a target")
        # {NAME}>file sets a variable, and only some shells take 10>file for a file descriptor.
        if self.text.startswith(("<", ">"), self.at) and re.fullmatch(r"\d+|\{.*\}", unquoted, re.DOTALL):
            raise Unreadable("an unusual file descriptor")
        return None if None in parts or _EXPANDS.search(unquoted) else "".join(filter(None, parts))

    def quoted(self, depth: int) -> Command:
        parts: Command = []
        while not self.take('"'):
            if text := self.take(_IN_QUOTES):
                parts.append(text[1] if text in ('\\"', "\\\\", "\\$", "\\`") else text)
            else:
                parts.append(self.expansion(depth, quoted=True))
        return parts

    def expansion(self, depth: int, *, quoted: bool) -> str | None:
        if self.take("$("):
            self.chain(depth + 1, closed=True)
        elif self.take("`"):
            inside = self.until("`")
            if "\\" in inside:
                raise Unreadable("a backslash between backticks")
            self.found += commands_in(inside, depth + 1)
        elif not self.take(_VARIABLE):
            if self.take(re.compile(r"\$(?![({\[\\])" if quoted else r"\$(?![({\[\\'\"])")):
                return "$"
            raise Unreadable("an unclosed quote, a continued word or an unusual expansion")
        return None
