"""Pure functions from traces to outcomes."""
