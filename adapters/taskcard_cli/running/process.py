"""A child process that gets our terminal and our signals, and whose exit code is ours."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

GRACE_SECONDS = 10.0
_FROM_KEYBOARD = ("SIGINT", "SIGQUIT")
_PASSED_ON = (*_FROM_KEYBOARD, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


def warn(line: str) -> None:
    print(f"taskcard: {line}", file=sys.stderr)


def run(
    command: Sequence[str], env: Mapping[str, str] | None = None, started: Callable[[int], None] = lambda _: None
) -> int:
    """Returns the exit code as a shell gives it. `started` is told the process's id."""
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, _: object) -> None:
        if child is None:
            early.append(number)
        elif signal.Signals(number).name not in _FROM_KEYBOARD or not _has_the_keyboard():
            child.send_signal(number)

    for known in signal.Signals:
        if known.name in _PASSED_ON and signal.getsignal(known) is not signal.SIG_IGN:  # nohup's choice stands
            signal.signal(known, pass_on)
    try:
        child = subprocess.Popen(command, env=env, close_fds=False)
    except OSError as error:
        warn(f"Cannot start {command[0]}: {error.strerror}.")
        return 127 if isinstance(error, FileNotFoundError) else 126
    for number in early:
        child.send_signal(number)
    started(child.pid)
    code = child.wait()
    return 128 - code if code < 0 else code


def end_with_descendants(pid: int) -> None:
    """They share our process group, for the terminal's sake, so they are found one by one."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        family = [root, *root.children(recursive=True)]
        for member in family:
            with suppress(psutil.Error):
                member.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(_is_alive, family)) and time.monotonic() < deadline:
            time.sleep(0.05)
        for member in family:
            with suppress(psutil.Error):
                member.kill()


def _is_alive(process: "psutil.Process") -> bool:
    """Without waiting for it, which would take its exit code from whoever started it."""
    import psutil

    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _has_the_keyboard() -> bool:
    """Then the terminal has sent Ctrl+C to the child too, and a second one could mean "quit"."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
