"""A tool's description is the untrusted text."""

from parts import loop, read_note, send

graph = loop([read_note, send])
