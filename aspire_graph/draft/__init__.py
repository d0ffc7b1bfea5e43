"""Draft a suite from what an agent shows of itself in the sandbox, and keep it current."""

from aspire_graph.draft.langsmith_export import read_export
from aspire_graph.draft.recorded_work import RecordedWork, recorded_work
from aspire_graph.draft.survey import FirstRun, survey
from aspire_graph.draft.updating import Update, plan_update
from aspire_graph.draft.writing import write_draft

__all__ = [
    "FirstRun",
    "RecordedWork",
    "Update",
    "plan_update",
    "read_export",
    "recorded_work",
    "survey",
    "write_draft",
]
