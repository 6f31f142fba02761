"""For the short processes that run around each of an agent's or a script's steps."""

import atexit
import gc


def skip_last_collection() -> None:
    """Python looks for garbage among all the imports as it exits, which takes a tenth of such a process's time."""
    atexit.register(gc.freeze)
