"""Draft a suite from what an agent shows of itself in the sandbox."""

from aspire_graph.draft.survey import FirstRun, survey
from aspire_graph.draft.writing import write_draft

__all__ = ["FirstRun", "survey", "write_draft"]
