"""Things outside Python that some tests need."""

import os

import pytest


def require(present, what):
    """Skip, saying what is missing. In CI nothing may be missing."""
    if present:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}", pytrace=False)
    pytest.skip(f"needs {what}", allow_module_level=True)
