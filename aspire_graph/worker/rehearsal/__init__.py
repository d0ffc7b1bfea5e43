"""Cheap tries: many sequences of asks in one process, each from the same state."""
