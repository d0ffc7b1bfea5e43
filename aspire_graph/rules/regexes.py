"""The engine for our own patterns, whose possessive quantifiers keep matching linear on hostile text."""

import sys

if sys.version_info >= (3, 11):
    import re
else:
    import regex as re  # The standard library has such quantifiers from 3.11.

__all__ = ["re"]
