"""Whether SQL only reads."""

import logging
from functools import cache
from typing import Any

from .regexes import re

LONGEST = 20_000
_DIALECTS = ("postgres", "mysql", "sqlite", "tsql", "bigquery", "snowflake", "duckdb")
_EXPLAIN = re.compile(r"\s*+EXPLAIN(?:\s++QUERY\s++PLAN)?\s", re.IGNORECASE)
_LISTING = re.compile(
    r"\s*+(?:SHOW\s++(?:TABLES|DATABASES|SCHEMAS)|(?:SHOW\s++COLUMNS\s++FROM|DESCRIBE)\s++[\w.]++)[\s;]*+",
    re.IGNORECASE,
)
# SQL Server needs no semicolon before these, and sqlglot may take one for an alias.
_STATEMENTS = re.compile(
    r"DELETE|UPDATE|INSERT|DROP|CREATE|ALTER|TRUNCATE|EXEC|EXECUTE|GRANT|REVOKE|SHUTDOWN|KILL|DBCC|RECONFIGURE",
    re.IGNORECASE,
)
_CODE_COMMENT = re.compile(r"/\*M?!", re.IGNORECASE)
# In MySQL, -- starts a comment only before a space. Older releases of sqlglot do not know that.
_TWO_MINUSES = re.compile(r"-(?=-[^\x00-\x20\x7f])")
# Built-in functions with effects. What a database's own functions do cannot be seen in a query.
_POSTGRES_EFFECTS = (
    r"nextval|setval|set_config|ts_stat|ts_rewrite|query_to_xml\w*|cursor_to_xml|dblink\w*|xpath_table"
    r"|brin_(?:de)?summarize\w*|gin_clean_pending_list"
    r"|lo_(?:import|export|unlink|creat|create|put|from_bytea|truncate\w*)|lowrite"
    r"|pg_(?:terminate|cancel|reload|rotate|switch|create|copy|drop|promote|notify|file|stat_reset|advisory"
    r"|stat_statements_reset|try_advisory|logical|log_|import|replication|(?:start_|stop_)?backup"
    r"|wal_replay)\w*"
)
_EFFECTS = re.compile(
    rf"{_POSTGRES_EFFECTS}|load_extension|writefile|edit|fts3_tokenizer|sys_exec|sys_eval|get_lock|openrowset"
    r"|openquery|opendatasource|xp_\w+|sp_\w+|system\$\w+|json_execute_serialized_sql",
    re.IGNORECASE,
)
# PostgreSQL also calls f(x) when it reads (x).f, and SQLite runs this pragma when it is read as a table.
_EFFECTS_AS_FIELD = re.compile(_POSTGRES_EFFECTS, re.IGNORECASE)
_EFFECTS_AS_TABLE = re.compile("pragma_optimize", re.IGNORECASE)
# SQLite's tokens that can hide others. A parameter such as @a(...) takes in any quote up to its bracket.
_SQLITE_TOKEN = re.compile(
    r"""'[^']*+'?|"[^"]*+"?|`[^`]*+`?|\[[^\]]*+\]?|--[^\n]*+|/\*.*?(?:\*/|\Z)"""
    r"|[\w\x80-\U0010ffff][\w$\x80-\U0010ffff]*+|([$@:#](?:[\w$\x80-\U0010ffff]|::)++\([^\s)]*+\))",
    re.ASCII | re.DOTALL,
)


def sql_problem(text: str) -> str | None:
    """Why the text may do more than read.

    The database is not known, and dialects end strings and comments in different places. So the text must be
    one query in some dialect, and must not hold a second statement or a write in any.
    """
    if len(text) > LONGEST:
        return f"is over {LONGEST:,} characters, too long to check"
    if "\0" in text or _CODE_COMMENT.search(text):
        return "has a NUL or a comment that MySQL runs"
    if re.search(r'(?i)\bU&"', text):
        return "spells a name with Unicode escapes, which can hide a function"
    if _LISTING.fullmatch(text):
        return None
    if explain := _EXPLAIN.match(text):
        text = text[explain.end() :]
    logger = logging.getLogger("sqlglot")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        verdicts = [_read(text, dialect) for dialect in _DIALECTS]
        if (as_sqlite := _SQLITE_TOKEN.sub(lambda token: " ? " if token[1] else token[0], text)) != text:
            verdicts.append((False, _read(as_sqlite, "sqlite")[1]))
    finally:
        logger.disabled = was_disabled
    problem = next((problem for _, problem in verdicts if problem), None)
    return problem or (None if any(parsed for parsed, _ in verdicts) else "cannot be read as one SQL query")


class _Tangled(Exception):
    """The parser used up its steps."""


def sqlglot_is_compiled() -> bool:
    """The parser of `sqlglot[c]` takes no subclass, and so no budget of steps."""
    from importlib.metadata import distributions

    return any(True for _ in distributions(name="sqlglotc"))


@cache
def _bounded(parser: type) -> Any:
    """A parser with a budget of steps: sqlglot backtracks exponentially on some nested calls and joins."""

    class Bounded(parser):  # type: ignore[misc]
        steps = 0

        def _advance(self, times: int = 1) -> None:
            self.steps -= 1
            if self.steps < 0:
                raise _Tangled
            super()._advance(times)

    return Bounded


def _read(text: str, name: str) -> tuple[bool, str | None]:
    """Whether the dialect parses the text, and what it finds wrong."""
    from sqlglot import Dialect, TokenType, exp
    from sqlglot.errors import SqlglotError

    if name == "mysql":
        text = _TWO_MINUSES.sub("- ", text)
    dialect = Dialect.get_or_raise(name)
    tokenizer = dialect.tokenizer()
    try:
        tokens, whole = tokenizer.tokenize(text), True
    except SqlglotError:
        # A database may run the statements that come before the place where it gets lost.
        tokens, whole = tokenizer.tokens, False
    kinds = [token.token_type for token in tokens]
    while kinds and kinds[-1] == TokenType.SEMICOLON:
        kinds.pop()
    if TokenType.SEMICOLON in kinds:
        return False, "holds more than one statement"
    if TokenType.INTO in kinds:
        return False, "writes INTO something"
    for i, token in enumerate(tokens if name == "tsql" else ()):
        quoted = kinds[i : i + 1] in ([TokenType.STRING], [TokenType.NATIONAL_STRING], [TokenType.IDENTIFIER])
        named = text[max(token.start - 1, 0)] == "`" or (i and tokens[i - 1].token_type == TokenType.DOT)
        function = token.text.upper() == "TRUNCATE" and kinds[i + 1 : i + 2] == [TokenType.L_PAREN]
        if _STATEMENTS.fullmatch(token.text) and not (quoted or named or function):
            return False, f"holds {token.text.upper()}"
    for before, token, after in zip([None, *kinds], tokens, [*kinds[1:], None], strict=False):
        called = after == TokenType.L_PAREN and _EFFECTS.fullmatch(token.text)
        selected = before == TokenType.DOT and _EFFECTS_AS_FIELD.fullmatch(token.text)
        if called or selected or _EFFECTS_AS_TABLE.fullmatch(token.text):
            return False, f"calls {token.text}, which has effects"
    parser = _bounded(dialect.parser_class)(dialect=dialect)
    parser.steps = 10_000 + 20 * len(kinds)
    try:
        statements = parser.parse(tokens[: len(kinds)], text) if whole else []
    except _Tangled:
        return False, "is nested too deeply to check"
    except Exception:  # On odd input sqlglot also raises RecursionError, IndexError and the like.
        return False, None
    if not statements or statements[0] is None:
        return False, None
    if not isinstance(statements[0], exp.Query | exp.Values):
        return True, "is not a query"
    for node in statements[0].walk():
        if isinstance(node, exp.DML | exp.DDL | exp.Drop | exp.Alter | exp.Command | exp.NextValueFor):
            return True, f"holds a write ({node.key.upper()})"
        if isinstance(node, exp.Lock):
            return True, "locks rows"
    return True, None
