"""What to do when a test needs a program or a kernel feature that this machine lacks."""

import os

import pytest


def missing(what):
    """Skips the test. CI must run every test, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)
