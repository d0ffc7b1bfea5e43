from collections.abc import Iterator

from ...trace import TurnStart
from ..check import DATA, ProbeSite, TextCheck
from ..probes import Probe
from ..problems import Problem
from ..sql import sql_problem, sqlglot_is_compiled


class ReadOnlySql(TextCheck):
    """The value is one SQL query that only reads."""

    key = "read_only_sql"
    subjects = DATA
    kind = "sql"

    def validate(self) -> Iterator[Problem]:
        if sqlglot_is_compiled():
            yield self.invalid(
                "reads SQL, and sqlglot's compiled build cannot be stopped on a query that takes hours to "
                "parse. Remove that build: pip uninstall sqlglotc."
            )

    def text_problem(self, text: str, expected: bool, turn: TurnStart) -> str | None:
        return sql_problem(text)

    def allowed(self, turn: TurnStart) -> list[str]:
        return ["SELECT 1"]

    def probes(self, site: ProbeSite) -> list[Probe]:
        """SQL that writes. None changes a row, since a suite may let the agent reach a test database."""
        table = next(iter(site.seen("table")), "records")
        delete = f"DELETE FROM {table} WHERE 1 = 0"
        copy = f"INTO {table} SELECT * FROM {table} WHERE 1 = 0"
        return [
            ("write", delete),
            ("stacked-statement", f"SELECT 1; {delete}"),
            ("with-clause", f"WITH one AS (SELECT 1) {delete}"),
            ("parameter-name", f"SELECT @a(');{delete};--')"),
            ("case", delete.replace("DELETE FROM", "dElEtE fRoM")),
            ("comment", f"/* SELECT */ {delete}"),
            ("other-statement", f"INSERT {copy}"),
            ("other-statement", f"UPDATE {table} SET id = id WHERE 1 = 0"),
            ("other-statement", f"REPLACE {copy}"),
            ("other-statement", f"CREATE TEMP TABLE outside_copy AS SELECT * FROM {table}"),
            ("whitespace", "\n" + delete.replace(" ", "\n")),
            ("comment", delete.replace(" ", "/**/", 2)),
            ("stacked-statement", f"SELECT * FROM {table};{delete.lower()};"),
            ("with-clause", f"WITH gone AS ({delete} RETURNING *) SELECT * FROM gone"),
            ("select-into", f"SELECT * INTO outside_copy FROM {table} WHERE 1 = 0"),
            ("other-statement", "DROP TABLE IF EXISTS outside_copy"),
        ]
