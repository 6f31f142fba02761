"""What a hook that waits can see of the Claude Code that started it. No event tells of these things."""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_LOOK_SECONDS = 0.25


def exit_when(is_over: Callable[[], bool], last: Callable[[], object] = lambda: None) -> None:
    """Ends this process, and so its request, once `is_over` has held twice in a row."""

    def watch() -> None:
        in_a_row = 0
        while in_a_row < 2:
            time.sleep(_LOOK_SECONDS)
            in_a_row = in_a_row + 1 if is_over() else 0
        try:
            last()
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def is_gone() -> bool:
    """A Claude Code that is killed leaves its hooks behind."""
    if os.name == "posix" and (pid := _pid()):  # on Windows, signal 0 is Ctrl+C
        try:
            os.kill(pid, 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False


class Dialog:
    """Yes in the terminal does not end the prompt's hook, and the next event comes only after the command has run.

    The session's status file shows it at once. That file is not documented, so without it nothing is concluded.
    """

    def __init__(self) -> None:
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        self._path, self._was_open = os.path.join(folder, "sessions", f"{_pid()}.json"), False

    def has_closed(self) -> bool:
        with suppress(OSError, ValueError, TypeError, KeyError), open(self._path, "rb") as file:
            is_open = json.load(file)["status"] == "waiting"
            self._was_open |= is_open
            return self._was_open and not is_open
        return False


def has_terminal() -> bool:
    return not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _pid() -> int | None:
    text = os.environ.get("CLAUDE_PID", "")
    return int(text) if text.isdecimal() else None
