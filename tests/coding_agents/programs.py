"""The pinned programs, in a folder of the project's own. One that is already on the machine is never used."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
CLAUDE_CODE_VERSION, CODEX_VERSION = "2.1.358", "0.177.3"
FOLDER = ROOT / ".cache" / f"claude-code-{CLAUDE_CODE_VERSION}-codex-{CODEX_VERSION}"
BIN = FOLDER / "node_modules" / ".bin"
_COMPLETE = FOLDER / "complete"


def install():
    if _COMPLETE.exists() or not shutil.which("npm"):
        return
    FOLDER.mkdir(parents=True, exist_ok=True)
    packages = [f"@anthropic-ai/claude-code@{CLAUDE_CODE_VERSION}", f"@openai/codex@{CODEX_VERSION}"]
    options = ["--no-package-lock", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"]
    if subprocess.run(["npm", "install", "--prefix", FOLDER, *options, *packages]).returncode == 0:
        _COMPLETE.touch()


def problem():
    """Why the programs cannot run, if so."""
    if not shutil.which("node"):
        return "Node is not installed"
    if not (_COMPLETE.exists() and (BIN / "claude").exists() and (BIN / "codex").exists()):
        return "Claude Code and Codex are not installed: `python -m tests.coding_agents` does that, with npm"
    return None
