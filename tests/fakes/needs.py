"""What happens to a test whose outside program is absent."""

import os

import pytest


def missing(reason):
    """Skip on a developer's machine, but fail in CI, where a skip would hide it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
