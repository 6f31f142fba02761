import os
import pty
import subprocess

import pytest

from tests.fakes.serving import COMMAND, environment


@pytest.mark.slow
def test_serve_prints_the_sign_in_link_to_a_terminal(tmp_path):
    """`Serving.sign_in_link` checks that it goes nowhere else."""
    ours, theirs = pty.openpty()
    env = environment(tmp_path, {"TASKCARD_PORT": 0, "TASKCARD_ENDPOINTS": "web"})
    with open(ours) as screen, subprocess.Popen([*COMMAND, "serve"], cwd=tmp_path, env=env, stdout=theirs) as server:
        os.close(theirs)
        try:
            line = screen.readline()
        finally:
            server.kill()
    assert line.startswith("Web chat: http://") and "token=" in line
