"""LangSmith, for those who turn it on: a trace of a search, and fixtures as a dataset."""
