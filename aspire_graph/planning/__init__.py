"""Decide what a search tries next."""
