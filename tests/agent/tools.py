"""Starting toolserver.py, and its entries for `mcpServers`."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

KEY = "tool-server-key"
PROGRAM = str(Path(__file__).with_name("toolserver.py"))
STDIO = {"command": sys.executable, "args": [PROGRAM]}
TASK_TOOLS = ["TaskCreate", "TaskList", "TaskGet", "TaskUpdate", "TaskDelete"]
READING_TOOLS = ["files_read", "files_variable"]
FILE_TOOLS = ["files_crash", "files_read", "files_slow", "files_variable", "files_write"]


def http_entry(port):
    return {"type": "http", "url": f"http://127.0.0.1:{port}/mcp", "headers": {"Authorization": f"Bearer {KEY}"}}


@contextmanager
def http_server(port=0):
    """Yields the port."""
    with subprocess.Popen([sys.executable, PROGRAM, str(port), KEY], stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.kill()
