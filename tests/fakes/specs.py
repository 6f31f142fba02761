"""The platforms' published API descriptions, found through TASKCARD_SPECS."""

import json
import os
from functools import cache
from pathlib import Path

import pytest


@cache
def load_spec(relative_path):
    """Return the parsed file, or None when no specs are at hand."""
    folder = os.environ.get("TASKCARD_SPECS")
    return json.loads((Path(folder) / relative_path).read_text()) if folder else None


def require_spec(relative_path):
    spec = load_spec(relative_path)
    if spec is None:
        pytest.skip("TASKCARD_SPECS is not set")
    return spec
