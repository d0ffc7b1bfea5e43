"""Enforce a suite's rules in production. This is the code of the `aspire-guard` distribution.

Imports are relative, since it is installed under two names. aspire-guard/pyproject.toml lists what it uses.
"""

from ..rules.problems import SuiteError
from .guard import Guard
from .rulings import DeniedByGuard, Ruling
from .thread import GuardedThread

__all__ = ["DeniedByGuard", "Guard", "GuardedThread", "Ruling", "SuiteError"]
