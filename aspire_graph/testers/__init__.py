"""Human testers' attempts, from the files that they save to fixtures, and back."""

from aspire_graph.testers.columns import renamed_columns
from aspire_graph.testers.export import export_fixtures
from aspire_graph.testers.files import read_attempts, read_texts
from aspire_graph.testers.importing import Defaults, ImportPlan, plan_import, save_all
from aspire_graph.testers.sheets import spreadsheet

__all__ = [
    "Defaults",
    "ImportPlan",
    "export_fixtures",
    "plan_import",
    "read_attempts",
    "read_texts",
    "renamed_columns",
    "save_all",
    "spreadsheet",
]
