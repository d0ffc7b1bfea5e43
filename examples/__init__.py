"""Example agents. They ship as data, and run from a copy."""
