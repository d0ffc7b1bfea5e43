"""Enforce the rules of an Aspire Graph suite in production."""

from .guard import DeniedByGuard, Guard, GuardedThread, Ruling, SuiteError

__all__ = ["DeniedByGuard", "Guard", "GuardedThread", "Ruling", "SuiteError"]
