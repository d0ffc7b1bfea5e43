"""Draft a suite from what an agent shows of itself in the sandbox."""

from aspire_graph.draft.survey import Survey, survey
from aspire_graph.draft.writing import write_draft

__all__ = ["Survey", "survey", "write_draft"]
