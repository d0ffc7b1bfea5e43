"""The commands as functions, for the command line, the front end, pytest and users' programs.

They print nothing, and a failed gate is a result, not an exception. A function that takes a report's file
replaces only an earlier report. This file imports nothing, so that a command loads only what it uses.
"""
