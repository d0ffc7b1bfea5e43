"""The text comes in two pieces, in two turns of one conversation."""

from parts import loop, read_note, send

graph = loop([read_note, send])
