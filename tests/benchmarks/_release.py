"""The first release, in an environment of its own, to measure against in the same run."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "f41d7d3"
_ROOT = Path(__file__).parents[2]
_ENVIRONMENT = Path("/var/tmp", f"taskcard-{COMMIT}-{os.getuid()}")


def contestants():
    """By name: a Python, and the environment variables to run it with."""
    if not (_ENVIRONMENT / "bin/taskcard").exists():
        with TemporaryDirectory() as source:
            subprocess.run(["tar", "-x", "-C", source], input=_git("archive", COMMIT), check=True)
            install = [
                "uv",
                "sync",
                "-q",
                "--locked",
                "--no-dev",
                "--all-extras",
                "--no-editable",
                "-p",
                sys.executable,
            ]
            subprocess.run(
                install, cwd=source, env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(_ENVIRONMENT)}, check=True
            )
    return {"release": (str(_ENVIRONMENT / "bin/python"), {"PYTHONPATH": ""}), "ours": (sys.executable, {})}


def _git(*arguments):
    return subprocess.run(["git", *arguments], cwd=_ROOT, check=True, capture_output=True).stdout
